"""A study's settings, its criteria and items, and the researchers' decisions about them."""
