"""The researchers' pages on criteria and items."""
