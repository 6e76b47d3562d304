"""Comparing groups of people: which rules to ask for that, and which of them differ."""
