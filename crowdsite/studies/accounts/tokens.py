"""Making API tokens, and knowing them again."""

import secrets
from contextlib import suppress
from hashlib import sha256

from django.contrib.auth.models import User
from django.db import DatabaseError, IntegrityError
from django.utils import timezone

from crowdsite.files.errors import BadField, BadInput
from crowdsite.files.lists import spaced
from crowdsite.studies.log.ledger import writing
from crowdsite.studies.models import ApiToken

MAX_TOKENS, MAX_NAME = 100, 100


def make(user: User, name: str, *, read_only: bool = False) -> str:
    """Gives its secret, which cannot be had again."""
    if not (0 < len(name := spaced(name)) <= MAX_NAME and name.isprintable()):
        raise BadField("name", f"Give it a name of 1 to {MAX_NAME} characters.")
    if user.api_tokens.count() >= MAX_TOKENS:
        raise BadInput(f"An account can have {MAX_TOKENS} tokens. Revoke one first.")
    secret = f"crowdsite_{secrets.token_hex(32)}"
    try:
        with writing():
            user.api_tokens.create(name=name, digest=_digest(secret), read_only=read_only)
    except IntegrityError as error:
        message = f"There is a token named “{name}” already. If you missed its secret, revoke it."
        raise BadField("name", message) from error
    return secret


def find(secret: str) -> ApiToken | None:
    """With its user."""
    tokens = ApiToken.objects.filter(digest=_digest(secret), user__is_active=True)
    token, today = tokens.select_related("user").first(), timezone.localdate()
    if token and token.last_used != today:
        with suppress(DatabaseError), writing():  # On a full disk, reading still works.
            ApiToken.objects.filter(pk=token.pk).update(last_used=today)
    return token


def _digest(secret: str) -> str:
    """The secret is long and random, so it needs no salt and no slow hash."""
    return sha256(secret.encode(errors="replace")).hexdigest()
