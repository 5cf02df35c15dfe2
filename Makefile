PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A spare worker uses the time that the others spend waiting on real programs.
WORKERS ?= $(shell expr $$(nproc 2>/dev/null || echo 1) + 1)

.PHONY: run demo test test-slow lint test-upstream test-box bench soak screenshots docs

run: $(VENV)/.run
	$(BIN)/notgreen

demo: $(VENV)/.run
	$(BIN)/notgreen demo

test: $(VENV)/.dev
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m 'not slow'

test-slow: $(VENV)/.dev
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

test-upstream: $(VENV)/.dev
	$(BIN)/python -m tests.upstream.install
	$(BIN)/pytest tests/upstream

test-box: $(VENV)/.dev
	$(BIN)/pytest tests/box --timeout=0 --verbose

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks

soak: $(VENV)/.dev
	$(BIN)/python -m benchmarks.soak

screenshots: $(VENV)/.dev
	$(BIN)/python scripts/screenshots.py

docs: $(VENV)/.dev
	$(BIN)/python scripts/config_reference.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
	  || { echo "notgreen needs Python 3.11 or later: try make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[prices]'
	@$(BIN)/pip install --quiet --editable '.[systemd]' 2>/dev/null \
	  || echo "pystemd did not build (it needs gcc, pkg-config and libsystemd-dev); systemctl is used instead"
	@touch $@

$(VENV)/.dev: $(VENV)/.run
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@
