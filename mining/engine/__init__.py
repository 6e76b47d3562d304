"""The mining algorithms and simulated respondents, free of Django."""
