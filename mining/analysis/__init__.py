"""From settings, decisions and answers to results. Free of Django."""
