"""Benchmarks: run from a checkout, and never installed."""
