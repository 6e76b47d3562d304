"""The error for input that cannot be used."""


class BadInput(Exception):
    """Its message is for the researcher, and names the cause and the place."""


class WrongEncoding(BadInput):
    """The file may well be read once its encoding is chosen."""


class BadField(BadInput):
    """One named value is at fault, so a form can show the message beside it."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field
