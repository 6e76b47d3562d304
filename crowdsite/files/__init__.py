"""Readers of the files that researchers bring, free of Django."""
