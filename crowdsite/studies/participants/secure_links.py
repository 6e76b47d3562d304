"""Prolific's secure link: a signed token shows that the ids in it are really Prolific's.

A token lasts only minutes, and reading the consent can take longer. So it is checked on arrival,
and swapped for a pass of the site's own, which is good for the same link and ids.
"""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.core import signing

from crowdsite.studies.models import Link, Study
from crowdsite.studies.participants import platforms, prolific_keys

TOKEN, PASS = "prolific_token", "pass"
PASS_SECONDS = 24 * 3600
CLOCKS_APART = 30
"""Seconds that are allowed for, between Prolific's clock and this one."""


class NotSigned(Exception):
    """The token is missing, forged or for something else."""


class Signed(NamedTuple):
    query: dict[str, str]
    """The link's parameters without the token, and with any ids that only the token had."""
    has_expired: bool


def keep_keys_fresh() -> None:
    """So that the first participant need not wait for them."""
    secured = Study.objects.filter(secure_link=True, state=Study.State.OPEN)
    if prolific_keys.KEYS.age > prolific_keys.FRESH_SECONDS and secured.exists():
        prolific_keys.KEYS.fetch()


def verify(study: Study, address: str, query: Mapping[str, str]) -> Signed:
    """Of a visit to this address. It may raise `NotSigned`, or `prolific_keys.Unavailable`."""
    claims = _claims(query.get(TOKEN, ""))
    audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    if not (
        isinstance(ids := claims["prolific"], dict)
        and any(_names(str(each), address) for each in audiences)
    ):
        raise NotSigned
    signed = {name.casefold(): str(value) for name, value in ids.items()}
    given = {name: value for name, value in query.items() if name not in (TOKEN, PASS)}
    if any(signed.get(name.casefold(), value) != value for name, value in given.items()):
        raise NotSigned
    if study.prolific_workspace not in ("", signed.get("workspace_id")):
        raise NotSigned
    person, submission = platforms.id_parameter(study), "SESSION_ID"
    if person.casefold() not in signed:
        raise NotSigned
    # A submission that the token does not name would pass for a new one, or for a preview.
    given = {name: value for name, value in given.items() if name.upper() != submission}
    given |= {
        name: signed[name.casefold()] for name in (person, submission) if name.casefold() in signed
    }
    return Signed(given, claims["exp"] + CLOCKS_APART < time.time())


def _claims(token: str) -> dict[str, Any]:
    """Of a token whose signature is Prolific's."""
    import jwt  # Few sites need it, and it is slow to load.

    try:
        unchecked = jwt.decode_complete(token, options={"verify_signature": False})
        signed_at = min(float(unchecked["payload"].get("iat", "inf")), time.time())
        if (key := prolific_keys.KEYS.key(unchecked["header"].get("kid"), signed_at)) is None:
            raise NotSigned
        # Those two are checked above: an expired token still lets someone back in.
        options: Any = {
            "require": ["exp", "aud", "prolific"],
            "verify_exp": False,
            "verify_aud": False,
        }
        claims: dict[str, Any] = jwt.decode(token, key, ["RS256"], options, leeway=CLOCKS_APART)
        return claims | {"exp": float(claims["exp"])}
    except (jwt.PyJWTError, TypeError, ValueError) as error:
        raise NotSigned from error


def _names(audience: str, address: str) -> bool:
    """It may be the site's domain, or the study's whole address."""
    theirs, ours = urlsplit(audience if "//" in audience else f"//{audience}"), urlsplit(address)
    return theirs.hostname == ours.hostname and theirs.path.rstrip("/") in (
        "",
        ours.path.rstrip("/"),
    )


def with_pass(link: Link, query: Mapping[str, str]) -> dict[str, str]:
    return {**query, PASS: _signer(link, query).sign("")}


def has_pass(link: Link, query: Mapping[str, str]) -> bool:
    try:
        _signer(link, query).unsign(query.get(PASS, ""), max_age=PASS_SECONDS)
    except signing.BadSignature:
        return False
    return True


def _signer(link: Link, query: Mapping[str, str]) -> signing.TimestampSigner:
    """Any change to the link's parameters voids the pass."""
    parameters = sorted((name, value) for name, value in query.items() if name != PASS)
    return signing.TimestampSigner(salt=f"secure link {link.token} {parameters!r}")
