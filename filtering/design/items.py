"""Adding, changing and overriding items."""

from collections.abc import Iterable
from typing import Annotated

from django.db.models import Q
from pydantic import Field

from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.files.items import ItemContent, Text
from crowdsite.files.references.writing import ris_with
from crowdsite.studies.log.decision_log import LastWord
from crowdsite.studies.log.ledger import changing_design, log_change, rebuild_after
from crowdsite.studies.models import Study
from crowdsite.studies.workers import jobs
from filtering.design import images, papers
from filtering.models import (
    MAX_DESCRIPTION,
    MAX_REASON,
    Item,
    ItemTerms,
    Search,
    Setup,
    searches_of,
)

BY_HAND = "Added by hand"
EDITABLE = {"own_id": "id", "title": "title", "text": "abstract", "link": "link"}
"""The fields that an edit changes, each with its column in a RIS file."""


class Edit(ItemContent, frozen=True):
    """An item as a researcher gives it by hand."""

    picture: images.Jpeg | None = None
    no_picture: bool = False
    image_description: Annotated[Text, Field(max_length=MAX_DESCRIPTION)] = ""


def build(study: Study, number: int, content: ItemContent | lists.ItemRow) -> Item:
    item = Item(study=study, number=number, fields=list(content.fields.items()))
    item.own_id, item.title, item.text = content.id, content.title, content.text
    item.link, item.fingerprint = content.link, lists.fingerprint(content).hex()
    if isinstance(content, lists.ItemRow):
        item.columns, item.ris = content.columns, content.ris
        item.reference = content.reference.as_json()
    return item


def publish(study: Study, count: int, columns: Iterable[str] = ()) -> None:
    """Make the items up to this number part of the study. Call it within `rebuild_after`."""
    if count > lists.MAX_ITEMS:
        raise BadInput(f"A study can have at most {lists.MAX_ITEMS:,} items.")
    setup = Setup.objects.get(study=study)
    if setup.items < count and study.answers.exists():
        setup.batches.append(setup.items)
    setup.items, setup.columns = count, list(dict.fromkeys([*setup.columns, *columns]))
    setup.save(update_fields=["items", "columns", "batches"])
    study.filtering = setup


def check_no_import(study: Study, but: int = 0) -> int:
    """How many items there are. Two imports at once would fight over their numbers."""
    jobs.check_whole(study)
    if study.jobs.filter(name="import", state="running").exclude(pk=but).exists():
        raise jobs.Busy("An import is under way. Please try again when it has finished.")
    count = Setup.objects.values_list("items", flat=True).get(study=study)
    study.all_items.filter(number__gt=count).delete()  # What a failed import left.
    study.all_searches.filter(is_finished=False).delete()
    return count


def is_editable(item: Item) -> bool:
    """Once a participant has seen it, changing it would change what their vote means."""
    return not papers.seen_in(papers.leases_on(item.study, {item.pk: item.number}))


def save(study: Study, item: Item | None, edit: Edit, by: str) -> Item:
    """Change an item, which keeps its further fields. None adds one."""
    with changing_design(study):
        if item is None:
            item = build(study, check_no_import(study) + 1, edit)
            item.search = _by_hand(study)
            publish(study, item.number)
        elif is_editable(item := study.all_items.get(pk=item.pk)):
            _rewrite(item, edit.model_copy(update={"fields": dict(item.fields)}))
        else:
            raise BadInput("Participants have seen this item, so it can no longer be changed.")
        old_image, item.image_description = item.image, edit.image_description
        if edit.picture or edit.no_picture:
            item.image = images.store(study, edit.picture) if edit.picture else ""
        item.save()
        log_change(study, by, f"Saved item {item.number}.")
    if old_image and old_image != item.image:
        images.path(study, old_image).unlink(missing_ok=True)
    return item


def _by_hand(study: Study) -> Search | None:
    """Once the searches have been updated, what is added by hand counts with the update."""
    if not (latest := searches_of(study).filter(update__gt=0).last()):
        return None
    named = {"name": BY_HAND, "source": BY_HAND, "kind": Search.Kind.OTHER, "update": latest.update}
    return searches_of(study).filter(**named).first() or study.all_searches.create(**named)


def _rewrite(item: Item, content: ItemContent) -> None:
    """Exports give the imported row and record, so those take the edit too."""
    edited = build(item.study, item.number, content)
    item.fingerprint = edited.fingerprint
    ItemTerms.objects.filter(item=item).delete()
    for field, column in EDITABLE.items():
        old, new = getattr(item, field), getattr(edited, field)
        if old == new:
            continue
        setattr(item, field, new)
        if field == "text":
            item.text_lender = 0
        if item.ris:
            item.ris = ris_with(item.ris, column, new)
        if item.columns:
            # A text may have come from several columns, and a link from a bare DOI.
            paragraphs = f"\n\n{old}\n\n"
            sources = [
                n for n, cell in item.columns.items() if cell and f"\n\n{cell}\n\n" in paragraphs
            ]
            name = sources[0] if sources else column if column in item.columns else field
            item.columns = {**item.columns, **dict.fromkeys(sources, ""), name: new}
            publish(item.study, Setup.objects.get(study=item.study).items, [name])


def override(item: Item, decision: str, reason: str, by: str) -> None:
    """An empty decision hands the item back to the crowd."""
    if decision not in ("", *Item.Override.values):
        raise BadInput("An item is either kept or rejected.")
    if len(reason := reason.strip()) > MAX_REASON or "\0" in reason:
        raise BadInput(f"Give a reason of at most {MAX_REASON} characters.")
    if decision and not reason:
        raise BadInput("Give a reason for the override. It goes into the export.")
    with rebuild_after(item.study):
        item.refresh_from_db()
        change = ([item.override, item.override_reason], [decision, reason if decision else ""])
        text = f"Set item {item.number} to {decision}: {reason}"
        text = text if decision else f"Removed the override of item {item.number}."
        OVERRIDES.decide(item.study, item.pk, change, by, text)


def send_to_vote(item: Item, by: str) -> None:
    with rebuild_after(item.study):
        item.refresh_from_db()
        SENT.decide(
            item.study, item.pk, (item.must_read, True), by, f"Sent item {item.number} to a vote."
        )


def overridden_earlier(study: Study) -> set[int]:
    """The ids of the items that a researcher decided before a criterion changed its meaning."""
    standing = study.decisions.filter(undone=False)
    new_meaning = Q(topic="replaced") | Q(topic="clarified", subject__startswith="wanted")
    if (last := standing.filter(new_meaning).last()) is None:
        return set()
    since = standing.filter(topic=OVERRIDES.topic, pk__gt=last.pk).values_list("subject", flat=True)
    overridden = study.all_items.exclude(override="").values_list("pk", flat=True)
    return set(overridden) - set(map(int, since))


def _write_override(study: Study, pk: str, value: list[str]) -> None:
    study.all_items.filter(pk=int(pk)).update(override=value[0], override_reason=value[1])


def _write_sent(study: Study, pk: str, value: bool) -> None:
    study.all_items.filter(pk=int(pk)).update(must_read=value)


SENT = LastWord("sent", _write_sent)
OVERRIDES = LastWord("overrides", _write_override)
