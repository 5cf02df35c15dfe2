"""`make bench` and `make soak`. Both run beside a private systemd, so they need root."""
