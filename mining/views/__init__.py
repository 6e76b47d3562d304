"""The researchers' pages on terms and rules."""
