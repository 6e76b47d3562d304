"""Who takes part, how they come in, what they earn, and erasing them."""
