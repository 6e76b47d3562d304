"""A filtering study's criteria and items. See `kinds.design.Contents`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext

from django.db.models import Exists, OuterRef, QuerySet

from crowdsite.analysis import Plain
from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.files.items import ItemContent
from crowdsite.own_data import checked
from crowdsite.phrasing import counted
from crowdsite.studies.design.validation import as_table, at, entries, validated
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import Answer, Link, Study
from crowdsite.studies.participants import attendance
from filtering.analysis.fold import FIXED_VOTES
from filtering.design import copying, criteria, duplicates, items, known, origins
from filtering.design.forms import CriterionForm, ListedKnownForm, SetupForm
from filtering.engine.design import MAX_CRITERIA
from filtering.inputs import settings, team_size
from filtering.models import Item, Search, Vote, criteria_of, items_of, known_in, numbered

LISTS: Sequence[str] = ("criteria", "searches", "items", "known")
MAX_KNOWN = 10_000
ITEMS_A_BATCH = 100
setup_form = SetupForm


def read(study: Study, document: Plain, steps: Steps) -> None:
    searches, merged_into = _read_heading(study, document), dict[int, int]()
    listed = list(enumerate(entries(document, "items", lists.MAX_ITEMS), 1))

    def add_items(some: Sequence[tuple[int, tuple[str, object]]]) -> None:
        rows = []
        for number, (place, entry) in some:
            given = {"title": entry} if isinstance(entry, str) else entry
            table = as_table(given, lists.ITEM_KEYS + origins.KEYS, place)
            origin = checked(origins.Origin, table, place)
            with at(place):
                shown = ItemContent.of({key: table[key] for key in lists.ITEM_KEYS if key in table})
                rows.append(items.build(study, number, shown))
                origins.apply(rows[-1], origin, searches)
            if origin.duplicate_of:
                merged_into[number] = origin.duplicate_of
        Item.objects.bulk_create(rows)

    steps.run(listed, add_items, share=0.9, batch=ITEMS_A_BATCH)
    origins.merge(study, merged_into, steps)
    items.publish(study, len(listed))
    answers = list(entries(document, "known", MAX_KNOWN))
    steps.run(answers, lambda some: _read_known(study, *some[0]), share=0.1, batch=1)


def _read_heading(study: Study, document: Plain) -> list[Search]:
    for place, entry in entries(document, "criteria", MAX_CRITERIA):
        table = {"text": entry} if isinstance(entry, str) else entry
        criterion = validated(CriterionForm, table, place).instance
        with at(place):
            criteria.append(study, criterion)
    return origins.read_searches(study, document)


def _read_known(study: Study, place: str, entry: object) -> None:
    values = validated(ListedKnownForm, entry, place).cleaned_data
    item = study.all_items.filter(number=values.pop("item")).first()
    criterion = criteria_of(study).filter(number=values.pop("criterion")).first()
    with at(place):
        if item is None or criterion is None:
            raise BadInput("The file has no item or no criterion with that number.")
        known.decide(item, criterion, values)


def write(study: Study) -> Iterator[tuple[str, Plain]]:
    for criterion in criteria_of(study).values("text", "guidance", "wanted"):
        yield "criteria", criterion
    yield from (("searches", search) for search in origins.written_searches(study))
    contents = numbered(study).values_list(*items.EDITABLE, "fields").iterator()
    for (*texts, fields), origin in zip(contents, origins.written_origins(study), strict=True):
        item = [*zip(lists.ITEM_KEYS, (*texts, dict(fields)), strict=True), *origin.items()]
        yield "items", {key: value for key, value in item if value}
    names = ("item", "criterion", "answer", "practice", "explanation")
    for row in known_in(study).values_list("item__number", "criterion__number", *names[2:]):
        yield "known", dict(zip(names, row, strict=True))


def copier(source: Study) -> Callable[[Study, Steps], None]:
    heading = {
        "criteria": list(criteria_of(source).values("text", "guidance", "wanted")),
        "searches": list(origins.written_searches(source)),
    }
    original = copying.Original(source)
    return lambda clone, steps: original.copy(clone, _read_heading(clone, heading), steps)


def obstacles(study: Study) -> list[str]:
    missing = [] if criteria_of(study).exists() else ["Add at least one criterion."]
    return missing if items_of(study).exists() else [*missing, "Add some items."]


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
    if doubts := duplicates.doubts(study):
        found.append(
            f"{counted(len(doubts), 'pair')} of records may be duplicates. See Duplicates."
        )
    if study.filtering.items and not known_in(study).exists():
        found.append(
            "The crowd can agree and still misread a criterion. Give the answers for 20 to 30 "
            "items that you know, on their pages, and the dashboard warns you early if it does."
        )
    return found


def forgetting(study: Study, answers: QuerySet[Answer]) -> AbstractContextManager[None]:
    """A vote brings nothing along with it. But an item that loses its first one would come back
    at the head of the random sample, where no draw had put it. So it is read outside the sample."""
    if settings(study).reads_text:
        earlier = Vote.objects.filter(
            item=OuterRef("item"), answer__seq__lt=OuterRef("answer__seq")
        )
        first = Vote.objects.filter(answer__in=answers).exclude(Exists(earlier))
        Item.objects.filter(pk__in=first.values("item")).update(must_read=True)
    return nullcontext()
