"""What many tenants and a long history cost: `python -m benchmarks.scale --help`."""
