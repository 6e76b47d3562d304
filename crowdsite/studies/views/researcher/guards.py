"""What keeps a researcher's repeated or stale form from doing harm.

Every form that changes something has `{% guard %}` in it. That gives it a token, so that a repeat
acts once. `{% guard subject %}` also carries the facts that the page showed of a row or a form, and
the view then makes its change through `if_unchanged`.
"""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import wraps
from hashlib import sha256
from typing import Any, NamedTuple, ParamSpec, TypeVar
from urllib.parse import urlsplit

from django.contrib import messages
from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError, IntegrityError
from django.db.models import Model
from django.forms import BaseForm, BoundField
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme

from crowdsite.studies.log.ledger import locked, writing
from crowdsite.studies.models import FormPost, Study
from crowdsite.studies.workers import jobs

View = Callable[..., HttpResponseBase]
P = ParamSpec("P")
T = TypeVar("T")

TOKEN_LIFETIME = timedelta(days=2)
REPEAT_TIMEOUT = 30
"""How many seconds a repeat waits for the first sending to be done."""
REFUSED = "crowdsite.refused"
"""Set in `request.META` where a form was answered with an error. It may then be sent again."""
OWN_FIELDS = ("csrfmiddlewaretoken", "once", "study", "shown", "came_from")
FREE_TEXTS = ("reason", "text")
"""The fields in which a form about a row takes free text."""
LOCKED = " (locked since launch)"
CANNOT_APPLY = " (this is locked now, and cannot be applied)"


class Fact(NamedTuple):
    label: str
    value: str


class Stale(Exception):
    def __init__(self, study: Study, now: Mapping[str, Fact]) -> None:
        self.study, self.now = study, now


class Gone(Http404):
    """The row that a form names does not exist, or no longer does."""


def facts_of(subject: Any) -> dict[str, Fact]:
    """Of a row with a method `facts`, a form, a list of forms, or a mapping of labels to values."""
    if isinstance(subject, BaseForm):
        return {field.html_name: _fact(field) for field in subject}
    if isinstance(subject, list):
        return {name: fact for form in subject for name, fact in facts_of(form).items()}
    facts = subject if isinstance(subject, Mapping) else subject.facts()
    return {label: Fact(label, str(value)) for label, value in facts.items()}


def encode(facts: Mapping[str, Fact]) -> str:
    return json.dumps({name: fact.value for name, fact in facts.items()}, ensure_ascii=False)


class Precondition(NamedTuple):
    """Each fact of the subject must be as the form showed it, or already as the form wants it."""

    request: HttpRequest
    study: Study
    subject: Model | Callable[[], Any]
    """A row, or a function that reads afresh."""

    def apply(self, change: Callable[P, T], *args: P.args, **named: P.kwargs) -> T:
        """Check and change under one lock, so that no other change comes between the two."""
        with locked(self.study):
            jobs.check_whole(self.study)
            now = self._read()
            for name, shown in _shown(self.request).items():
                wanted = _as_sent(self.request.POST.get(name, shown))
                if name in now and now[name].value not in (shown, wanted):
                    raise Stale(self.study, now)
            return change(*args, **named)

    def _read(self) -> dict[str, Fact]:
        try:
            if not isinstance(self.subject, Model):
                return facts_of(self.subject())
            self.subject.refresh_from_db()
            return facts_of(self.subject)
        except ObjectDoesNotExist as error:
            raise Gone from error


if_unchanged = Precondition


def guarded(view: View) -> View:
    """For a view that needs a signed-in researcher."""

    @wraps(view)
    def wrapper(request: HttpRequest, *args: Any, **named: Any) -> HttpResponseBase:
        if request.method != "POST":
            return view(request, *args, **named)
        try:
            if "once" not in request.POST or "preview" in request.POST:
                return view(request, *args, **named)
            return _once(request, lambda: view(request, *args, **named))
        except Stale as stale:
            return _stale_page(request, stale)
        except Gone:
            context = {"came_from": came_from(request, "/")}
            return render(request, "studies/stale.html", context, status=404)

    return wrapper


def came_from(request: HttpRequest, otherwise: str) -> str:
    """The page that the form was on, with its search and its place in a table."""
    address = request.POST.get("came_from") or request.headers.get("Referer", "")
    return address if url_has_allowed_host_and_scheme(address, {request.get_host()}) else otherwise


def _once(request: HttpRequest, act: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    sent = [pair for pair in request.POST.lists() if pair[0] != "csrfmiddlewaretoken"]
    hashed = sha256(json.dumps([request.user.pk, request.path, sent]).encode())
    for file in (file for _, files in request.FILES.lists() for file in files):
        for chunk in file.chunks():
            hashed.update(chunk)
        file.seek(0)
    digest = hashed.hexdigest()
    this, deadline = FormPost.objects.filter(digest=digest), time.monotonic() + REPEAT_TIMEOUT
    while (first := this.first()) or not _claim(digest):
        if first and first.led_to:
            messages.success(request, "That was sent twice, and done once.")
            # The query is not stored, since a search may hold a participant's id.
            earlier = came_from(request, "")
            return redirect(earlier if urlsplit(earlier).path == first.led_to else first.led_to)
        if time.monotonic() > deadline:
            messages.error(request, "That was sent twice, and the first is still being done.")
            return redirect(came_from(request, "/"))
        time.sleep(0.1)
    led_to = ""
    try:
        response = act()
        led_to = "" if REFUSED in request.META else urlsplit(response.get("Location") or "").path
        return response
    finally:
        with suppress(DatabaseError):  # Whether it was done matters more than this note of it.
            _ = this.update(led_to=led_to) if led_to else this.delete()


def _claim(digest: str) -> bool:
    try:
        with writing():
            FormPost.objects.filter(at__lt=timezone.now() - TOKEN_LIFETIME).delete()
            FormPost.objects.create(digest=digest)
    except IntegrityError:
        return False
    return True


def _stale_page(request: HttpRequest, stale: Stale) -> HttpResponse:
    """It offers the same form again. A field that the sender left alone gets its new value."""
    data, shown, changes, own = request.POST.copy(), _shown(request), [], []
    for name, (label, value) in stale.now.items():
        was, sent = shown.get(name, value), _as_sent(data.get(name, ""))
        if was != value:
            changes.append((label, was, value))
        if sent == was and sent != value:
            data[name] = value
        elif sent != was and name in data:
            own.append((label, sent + CANNOT_APPLY * value.endswith(LOCKED)))
    own += [
        (n.capitalize(), str(data[n])) for n in FREE_TEXTS if data.get(n) and n not in stale.now
    ]
    context = {
        "study": stale.study,
        "changes": changes,
        "own": own,
        "has_file": bool(request.FILES),
        "fields": [(name, values) for name, values in data.lists() if name not in OWN_FIELDS],
        "now": encode(stale.now),
        "came_from": came_from(request, stale.study.get_absolute_url()),
    }
    return render(request, "studies/stale.html", context, status=409)


def _shown(request: HttpRequest) -> Mapping[str, object]:
    with suppress(ValueError, RecursionError):
        if isinstance(shown := json.loads(request.POST.get("shown", "")), dict):
            return shown
    return {}


def _fact(field: BoundField) -> Fact:
    """The stored value, as a browser would send it."""
    value = field.field.prepare_value(field.initial)
    text = "on" if value is True else "" if value is None or value is False else _as_sent(value)
    heading = getattr(field.form, "heading", "")
    return Fact(f"{heading} {field.label}".strip(), text + LOCKED * field.field.disabled)


def _as_sent(value: object) -> str:
    return str(value).replace("\r\n", "\n").strip()
