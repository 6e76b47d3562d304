"""The REST API. Its views are as thin as the pages', and call the same functions."""
