"""A study's design as a TOML file. docs/study-file.md describes it."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial

import tomli_w
from django import forms
from django.contrib.auth.models import User
from django.utils.text import slugify
from pydantic_core import to_json

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.files.text import check_size, decode
from crowdsite.files.writers import batches
from crowdsite.simulator import Progress
from crowdsite.studies import kinds
from crowdsite.studies.design import deleting, grouping, questions
from crowdsite.studies.design.forms import (
    EXITS,
    BasicsForm,
    ConsentForm,
    RecruitingForm,
    WordingForm,
)
from crowdsite.studies.design.validation import Place, as_table, validated
from crowdsite.studies.log.ledger import wake, writing
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import Job, Ledger, Link, Role, Study
from crowdsite.studies.models.study import MAX_SEED
from crowdsite.studies.workers import jobs

FORMAT = 2
SECTIONS = (BasicsForm, ConsentForm, RecruitingForm)
AROUND = ("questionnaire", "parameters", "compare_by", "quotas")
MAX_SLUG = 50
THE_FILE = "The study file"


class IdentityForm(forms.Form):
    format = forms.IntegerField(min_value=1, initial=FORMAT)
    kind = forms.ChoiceField(choices=lambda: [(name, name) for name in kinds.KINDS])
    slug = forms.SlugField(max_length=MAX_SLUG, required=False)
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, required=False)

    def clean_format(self) -> int:
        if self.cleaned_data["format"] > FORMAT:
            raise forms.ValidationError("A newer Crowdsite wrote this file. Please upgrade.")
        return FORMAT

    def clean_slug(self) -> str:
        slug: str = self.cleaned_data["slug"]
        if Study.objects.filter(slug=slug).exists():
            raise forms.ValidationError(f"A study named {slug} exists already.")
        return slug


def parse(data: bytes, name: str) -> dict[str, object]:
    check_size(len(data), name)
    text = decode(data, name)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid TOML: {error}.{_hint(text, str(error))}") from error


def _hint(text: str, error: str) -> str:
    """A word processor's quotes and spaces look right, so name the character at fault."""
    if not (place := re.search(r"line (\d+), column (\d+)", error)):
        return ""
    line = text.split("\n")[int(place[1]) - 1]
    character = line[int(place[2]) - 1 :][:1]
    odd = "" if character.isascii() else unicodedata.name(character, "").lower()
    return f" The line reads {line[:80]!r}" + (f", with a {odd} there." if odd else ".")


def create(
    document: Plain,
    owner: User | None = None,
    *,
    progress: Progress = lambda done, total: None,
    fill: Callable[[Study, Steps], None] | None = None,
    then: Callable[[Study], object] = bool,
) -> Study:
    """A new draft from a study file's contents: all of it, or `BadInput` and nothing.

    It is written in steps, and seen only at the end. `fill` stores its lists in place of the
    document's, and `then` runs in the transaction in which it appears.
    """
    study = _unsaved(document)
    kind = kinds.of(study)
    with writing():
        study.save()
        setup_form = partial(kind.contents.setup_form, study)
        validated(setup_form, *_section(document, kind.name)).store()
        undoing, hold_back = jobs.stand_by(deleting.DISCARD, key=study.key)

    def report(done: int, total: int) -> None:
        hold_back(done, total)
        progress(done, total)

    try:
        steps = Steps(None, report)
        fill(study, steps) if fill else kind.contents.read(study, document, steps)
        with writing():
            if not Job.objects.filter(pk=undoing.pk, attempt=0).delete()[0]:
                raise jobs.Superseded
            _reveal(study, _identity(document)["slug"], owner)
            then(study)
    except Exception:
        Job.objects.filter(pk=undoing.pk, attempt=0).update(state=Job.State.WAITING)
        jobs.hurry(undoing)
        raise
    return study


def _section(document: Plain, name: str) -> tuple[object, Place]:
    return document.get(name, {}), Place.of(f"[{name}]", name)


def _identity(document: Plain) -> Plain:
    return validated(IdentityForm, _part(document, IdentityForm), THE_FILE).cleaned_data


def _unsaved(document: Plain) -> Study:
    identity = _identity(document)
    kind = kinds.KINDS[identity["kind"]]
    plain_keys = [key for form in (IdentityForm, *SECTIONS) for key in form.base_fields]
    plain_keys += ("background", *AROUND) if kind.has_participants else ()
    as_table(document, [*plain_keys, "wording", kind.name, *kind.contents.LISTS], THE_FILE)
    study = Study(kind=kind.name, compare_by="")
    for section in SECTIONS:
        validated(partial(section, study), _part(document, section), THE_FILE)
    validated(partial(WordingForm, study), *_section(document, "wording"))
    questions.read(study, document)
    for key in ("parameters", "compare_by"):  # The second may name one of the first.
        if key in document:
            validated(partial(grouping.GroupsForm, study), {key: document[key]}, THE_FILE)
    study.quotas = grouping.checked_quotas(study, document.get("quotas", {}))
    study.slug = deleting.hidden_slug(study)
    study.seed = study.seed if identity["seed"] is None else identity["seed"]
    return study


def _reveal(study: Study, slug: str, owner: User | None) -> None:
    study.slug = slug or _free_slug(study.title)
    study.save(update_fields=["slug"])
    Ledger.objects.create(study=study)
    if owner:
        study.memberships.create(user=owner, role=Role.OWNER)
    if kinds.of(study).has_participants:
        for purpose in (Link.Purpose.OPEN, Link.Purpose.TEST):
            study.links.create(purpose=purpose)
    wake(study)


def settings_of(study: Study) -> dict[str, object]:
    """The file without its lists. Exits are left out: they hold what makes a platform pay."""
    document: dict[str, object] = {"format": FORMAT, "kind": study.kind, "seed": study.seed}
    for section in SECTIONS:
        for field in section(study, None):
            if field.name not in EXITS and (value := field.initial) not in (None, "", []):
                document[field.name] = float(value) if isinstance(value, Decimal) else value
    document |= {key: value for key in AROUND if (value := getattr(study, key))}
    document[study.kind] = kinds.of(study).inputs.settings(study).table()
    if study.wording:
        document["wording"] = study.wording
    return document


def chunks(study: Study) -> Iterator[bytes]:
    """The lists come last, so that a bundle's reader can stop at the first."""
    settings = {key: value for key, value in settings_of(study).items() if key != "questionnaire"}
    yield tomli_w.dumps(settings).encode()
    yield "".join(_entry("questionnaire", each) for each in study.questionnaire).encode()
    for batch in batches(kinds.of(study).contents.write(study)):
        yield "".join(_entry(name, entry) for name, entry in batch).encode()


def _entry(name: str, entry: Plain) -> str:
    """JSON's strings are TOML's too, but for DEL, and are written far more quickly."""
    texts = {key: value for key, value in entry.items() if isinstance(value, str)}
    lines = "".join(f"{key} = {to_json(text).decode()}\n" for key, text in texts.items())
    if others := {key: value for key, value in entry.items() if key not in texts}:
        # Written as a table of that name, so that its own tables are nested under the entry.
        lines += tomli_w.dumps({name: others}).removeprefix(f"[{name}]\n")
    return f"\n[[{name}]]\n" + lines.replace("\x7f", "\\u007f")


def _part(document: Plain, form: type[forms.Form | forms.ModelForm]) -> Plain:  # type: ignore[type-arg]
    return {key: value for key, value in document.items() if key in form.base_fields}


def _free_slug(title: str) -> str:
    stem = slugify(title)[:MAX_SLUG].strip("-") or "study"
    taken = set(Study.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    names = (stem if n == 1 else f"{stem}-{n}" for n in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)
