"""A study's settings and life, and the files that bring them in."""
