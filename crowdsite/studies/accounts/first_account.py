"""The one-time link that creates the first account."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac


def token() -> str | None:
    """It follows from the secret key, so every process agrees on it. None once it is used."""
    return None if User.objects.exists() else salted_hmac("first account", "").hexdigest()


def is_valid(given: str) -> bool:
    return constant_time_compare(given, expected) if (expected := token()) else False


@transaction.atomic
def create(given: str, user: User) -> bool:
    """Store the new user as the site's administrator. False if the link has been used meanwhile."""
    if is_first := is_valid(given):
        user.is_superuser = True
        user.save()
    return is_first
