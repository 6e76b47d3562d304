"""A filtering study's criteria and items. See `kinds.design.Contents`."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django import forms
from django.db.models import OuterRef, QuerySet, Subquery

from crowdsite.analysis import Plain
from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.studies.design.fields import ParagraphsField
from crowdsite.studies.design.validation import as_table, at, entries, validated
from crowdsite.studies.models import Answer, Link, Study
from crowdsite.studies.participants import attendance
from filtering.analysis.fold import FIXED_VOTES
from filtering.design import criteria, items, known
from filtering.design.setup_form import SetupForm
from filtering.engine.design import MAX_CRITERIA
from filtering.inputs import team_size
from filtering.models import Item, Setup, YesNo, criteria_of, items_of, known_in

LISTS: Sequence[str] = ("criteria", "items", "known")
MAX_KNOWN = 10_000
ITEM_TEXTS = {
    "id": lists.MAX_ID,
    "title": lists.MAX_TITLE,
    "text": lists.MAX_TEXT,
    "link": lists.MAX_LINK,
}


class KnownForm(forms.Form):
    heading = ""

    answer = forms.ChoiceField(choices=[("", "Not known"), *YesNo.choices], required=False)
    practice = forms.BooleanField(label="Use it as practice", required=False, initial=False)
    explanation = ParagraphsField(
        label="Explanation, for practice", max_length=1000, required=False
    )


class ListedKnownForm(KnownForm):
    item = forms.IntegerField(min_value=1, max_value=lists.MAX_ITEMS)
    criterion = forms.IntegerField(min_value=1, max_value=MAX_CRITERIA)
    answer = forms.ChoiceField(choices=YesNo.choices)


def setup_form(study: Study, data: Mapping[str, Any] | None = None) -> SetupForm:
    return SetupForm(study, data, getattr(study, "filtering", None) or Setup(study=study))


def read(study: Study, document: Plain) -> None:
    for place, entry in entries(document, "criteria", MAX_CRITERIA):
        table = {"text": entry} if isinstance(entry, str) else entry
        criterion = validated(criteria.CriterionForm, table, place).instance
        with at(place):
            criteria.add(study, criterion)
    rows = [_item_row(entry, place) for place, entry in entries(document, "items", lists.MAX_ITEMS)]
    Item.objects.bulk_create(items.from_row(study, n, row) for n, row in enumerate(rows, 1))
    items.publish(study, len(rows))
    for place, entry in entries(document, "known", MAX_KNOWN):
        values = validated(ListedKnownForm, entry, place).cleaned_data
        item = study.all_items.filter(number=values.pop("item")).first()
        about = criteria_of(study).filter(number=values.pop("criterion")).first()
        with at(place):
            if item is None or about is None:
                raise BadInput("The file has no item or no criterion with that number.")
            known.decide(item, about, values)


def _item_row(entry: object, place: str) -> lists.ItemRow:
    """A form for each of 200,000 items would take minutes."""
    table = as_table(
        {"title": entry} if isinstance(entry, str) else entry, [*ITEM_TEXTS, "fields"], place
    )
    fields = table.get("fields", {})
    if not isinstance(fields, dict):
        raise BadInput(f'{place}: fields must be a table, such as {{ year = "2020" }}.')
    texts = [(key, table.get(key, ""), limit) for key, limit in ITEM_TEXTS.items()]
    for name, value in fields.items():
        texts += [("a field's name", name, lists.MAX_TITLE), (name[:80], value, lists.MAX_TEXT)]
    for name, value, limit in texts:
        if not isinstance(value, str) or "\0" in value:
            raise BadInput(f"{place}: {name} must be text in quotation marks.")
        if len(value) > limit:
            raise BadInput(
                f"{place}: {name} has {len(value):,} characters; the limit is {limit:,}."
            )
    own_id, title, text, link = (table.get(key, "").strip() for key in ITEM_TEXTS)
    if not (title or text):
        raise BadInput(f"{place}: give a title or a text.")
    if link and not lists.LINK.fullmatch(link):
        raise BadInput(f"{place}: link must start with https:// or http://.")
    return lists.ItemRow(0, own_id, title, text, link, fields, {}, None)


def write(study: Study) -> Iterator[tuple[str, Plain]]:
    for criterion in criteria_of(study).values("text", "guidance", "wanted"):
        yield "criteria", criterion
    for *texts, fields in (
        items_of(study).values_list("own_id", "title", "text", "link", "fields").iterator()
    ):
        item = {**dict(zip(ITEM_TEXTS, texts, strict=True)), "fields": dict(fields)}
        yield "items", {key: value for key, value in item.items() if value}
    names = ("item", "criterion", "answer", "practice", "explanation")
    for row in known_in(study).values_list("item__number", "criterion__number", *names[2:]):
        yield "known", dict(zip(names, row, strict=True))


def copy_extras(source: Study, clone: Study) -> None:
    original = source.all_items.filter(number=OuterRef("number"))
    extras = ("columns", "ris", "image", "image_description")
    clone.all_items.update(**{name: Subquery(original.values(name)) for name in extras})
    Setup.objects.filter(study=clone).update(
        columns=source.filtering.columns, repeats=source.filtering.repeats
    )
    if (source.uploads / "images").is_dir():
        shutil.copytree(source.uploads / "images", clone.uploads / "images")


def obstacles(study: Study) -> list[str]:
    missing = [] if criteria_of(study).exists() else ["Add at least one criterion."]
    return missing if study.filtering.items else [*missing, "Add some items."]


def cautions(study: Study) -> list[str]:
    found = []
    team = team_size(study)
    if team is None and attendance.goes_by_links(study):
        team = study.links.filter(purpose=Link.Purpose.PERSONAL).count()
    if team and team < FIXED_VOTES:
        found.append(
            f"Each person votes once on a question, so it gets at most {team} of the "
            f"{FIXED_VOTES} votes that a hard one can need. What stays unsettled goes to Review."
        )
    if study.filtering.items and not known_in(study).exists():
        found.append(
            "The crowd can agree and still misread a criterion. Give the answers for 20 to 30 "
            "items that you know, on their pages, and the dashboard warns you early if it does."
        )
    return found


def forgetting(study: Study, answers: QuerySet[Answer]) -> AbstractContextManager[None]:
    """A vote brings nothing along with it."""
    return nullcontext()
