"""The site under load, as real processes on loopback: `python -m benchmarks.load`."""
