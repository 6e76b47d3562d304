"""How a question is worded, shown and stored."""
