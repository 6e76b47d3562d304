"""The one-time link that creates the first account."""

from django.contrib.auth.models import User
from django.utils.crypto import constant_time_compare, salted_hmac


def token() -> str | None:
    """It follows from the secret key, so every process agrees on it. None once it is used."""
    return None if User.objects.exists() else salted_hmac("first account", "").hexdigest()


def is_valid(given: str) -> bool:
    return constant_time_compare(given, expected) if (expected := token()) else False
