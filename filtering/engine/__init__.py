"""The filtering algorithms and simulated voters, free of Django."""
