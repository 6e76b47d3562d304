"""Simulated crowds, and whole studies run against them."""
