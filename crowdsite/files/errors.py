"""The error for input that cannot be used."""


class BadInput(Exception):
    """Its message is for the researcher, and names the cause and the place."""
