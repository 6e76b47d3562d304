"""A study's settings, its terms and rules, and the researchers' decisions about them."""
