"""Skips, as a run of pytest reports them."""

import pytest

from tests.support import needs

CASES = """
    import pytest
    from tests.support.needs import need_capture, need_programs

    def test_programs(monkeypatch):
        monkeypatch.setattr("shutil.which", lambda name, path: None)
        need_programs("sshd", "tmux")

    @pytest.mark.skip(reason="needs luck")
    def test_marked(): ...

    def test_capture():
        need_capture("some-home")
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setattr(needs, "CAPTURES", pytester.path / "captures")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("CI", raising=False)
    pytester.makepyfile(test_cases=CASES)
    return lambda: pytester.runpytest_inprocess(plugins=[needs])


def test_the_run_ends_with_what_to_install(run):
    result = run()
    result.assert_outcomes(skipped=3)
    result.stdout.fnmatch_lines(
        ["*1 skipped: needs luck", "*sudo apt install * openssh-server tmux"]
    )


def test_in_ci_only_an_absent_folder_of_captures_may_skip(run, monkeypatch):
    monkeypatch.setenv("CI", "true")
    run().assert_outcomes(skipped=1, failed=1, errors=1)


def test_a_capture_that_is_missing_from_its_folder_is_a_failure(run):
    needs.CAPTURES.mkdir()
    run().assert_outcomes(skipped=2, failed=1)
