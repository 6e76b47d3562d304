"""Leasing questions and storing answers. Read `answering.py` first."""
