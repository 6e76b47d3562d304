"""A researcher's decisions on records: merging, keeping apart, removing, and undoing each."""

from typing import NamedTuple

from crowdsite.files.errors import BadInput
from crowdsite.studies.design.lifecycle import redrafting
from crowdsite.studies.log import many
from crowdsite.studies.log.ledger import changing_design, locked, log_change
from crowdsite.studies.models import Job, Lease, Study
from crowdsite.studies.workers import jobs
from filtering.analysis import keys
from filtering.design import settling
from filtering.design.papers import Papers, leases_on, lend_texts, loans_due, papers_with, seen_in
from filtering.models import MAX_REASON, DoubtfulPair, Item, Judgement, Vote, known_in

REMOVED_FROM_DRAFT = "Removed from the draft"


class Doubt(NamedTuple):
    """A doubtful pair's id, and those of the two papers' heads."""

    pk: int
    first: int
    second: int


def doubts(study: Study, *, kept_apart: bool = False) -> list[Doubt]:
    """Those that wait for a decision, or those that were found to be different papers."""
    papers, found, apart = Papers(study), dict[tuple[int, ...], Doubt](), set()
    pairs = study.doubtful_pairs.order_by("pk").values_list(
        "pk", "first", "second", "are_different"
    )
    for pk, *records, are_different in pairs:
        heads = tuple(sorted(map(papers.head, records)))
        if heads[0] != heads[1] and all(map(papers.is_screened, heads)):
            found.setdefault(heads, Doubt(pk, *heads))
            apart |= {heads} if are_different else set()
    return [doubt for heads, doubt in found.items() if (heads in apart) == kept_apart]


def keep_apart(pair: DoubtfulPair, by: str, *, are_different: bool = True) -> None:
    with locked(study := pair.study):
        papers = _papers(study, pair.first_id, pair.second_id)
        heads = {papers.head(pair.first_id), papers.head(pair.second_id)}
        if len(heads) == 1:
            raise BadInput("These two have been merged meanwhile. You can undo that under Merged.")
        near = DoubtfulPair.objects.filter(first__in=papers.rows)
        every = near.values_list("pk", "first", "second")
        alike = [pk for pk, *records in every if set(map(papers.head, records)) == heads]
        changing = study.doubtful_pairs.filter(pk__in=alike).exclude(are_different=are_different)
        if changing.update(are_different=are_different):
            numbers = " and ".join(str(n) for n in sorted(papers.rows[pk].number for pk in heads))
            said = "are different papers" if are_different else "are to be checked again"
            log_change(study, by, f"Decided that items {numbers} {said}.")


def merge(one: Item, other: Item, by: str) -> None:
    """The earlier one stays, unless the researchers have decided only the later one."""
    with changing_design(study := one.study):
        papers = _papers(study, one.pk, other.pk)
        heads = {papers.head(one.pk), papers.head(other.pk)}
        if len(heads) == 1:
            return
        if not all(map(papers.is_screened, heads)):
            raise BadInput("One of the two has been removed. Put it back first.")
        known = set(known_in(study).filter(item__in=heads).values_list("item", flat=True))
        head, duplicate = sorted(
            Item.objects.filter(pk__in=heads),
            key=lambda item: (not item.override, item.pk not in known, item.number),
        )
        if duplicate.override not in ("", head.override):
            raise BadInput(
                "You have kept one of the two and rejected the other. Settle that first."
            )
        study.all_items.filter(pk=duplicate.pk).update(duplicate_of=head)
        _regroup(study, head.pk, papers)
        log_change(study, by, f"Merged item {duplicate.number} into item {head.number}.")


def undo_merge(item: Item, by: str) -> None:
    """It is screened by itself again, with its own votes and any duplicates that it had.

    It is read even if the study has stopped, since the researcher asked for that.
    """
    with changing_design(study := item.study):
        papers = _papers(study, item.pk)
        merged = study.all_items.filter(pk=item.pk, discarded=False).exclude(duplicate_of=None)
        if merged.update(duplicate_of=None, must_read=not study.is_draft):
            _regroup(study, item.pk, papers)
            log_change(study, by, f"Undid the merge of item {item.number}.")


def _regroup(study: Study, head: int, before: Papers) -> None:
    """Whoever has had one record of a paper is not asked the same about another."""
    papers = papers_with(study, before.rows)
    leases = leases_on(study, {pk: row.number for pk, row in papers.rows.items()})
    own = {row.number for pk, row in papers.rows.items() if papers.head(pk) == head}
    asked = ((keys.decode(key), pk) for key, pk in leases.values_list("question", "pk"))
    number = papers.rows[head].number
    rekeyed = ((keys.encode(number, *key[1:]), pk) for key, pk in asked if key[0] in own)
    many.update(Lease, ["merged_question"], rekeyed)
    lend_texts(loans_due(papers), seen_in(leases))


def remove(item: Item, reason: str, by: str) -> None:
    """It counts as removed before the screening, which cannot be said of one that has votes."""
    if not 0 < len(reason := reason.strip()) <= MAX_REASON or "\0" in reason:
        raise BadInput(f"Give a reason for removing it, of at most {MAX_REASON} characters.")
    with changing_design(study := item.study):
        papers = _papers(study, item.pk)
        if papers.head(item.pk) != item.pk or item.pk not in papers.records:
            raise BadInput("This record is not screened, so there is nothing to remove.")
        paper = [pk for pk in papers.rows if papers.head(pk) == item.pk]
        votes = Vote.objects.filter(item__in=paper, answer__undone=False)
        if votes.filter(answer__participant__number__gt=0).exists():
            raise BadInput("People have voted on this item. Reject it with a reason instead.")
        if Judgement.objects.filter(item__in=paper).exists():
            raise BadInput("People have voted on this record. Exclude it instead.")
        if study.all_items.filter(pk=item.pk).exclude(removed=reason).update(removed=reason):
            log_change(study, by, f"Removed item {item.number}: {reason}")


def remove_from_draft(study: Study, item: Item | None) -> Job | None:
    """What a search found must still be counted, so only what was typed in is deleted.

    None removes them all. Deleting moves the later items' numbers, so it gives a job to `hurry`.
    """
    with redrafting(study):
        if item and (item.search_id or item.duplicates.exists()):
            remove(item, REMOVED_FROM_DRAFT, by="")
            return None
        return settling.order_removal(study, **({"pk": item.pk} if item else {}))


def put_back(item: Item, by: str) -> None:
    with changing_design(item.study):
        jobs.check_whole(item.study)
        removed = Item.objects.filter(pk=item.pk).exclude(removed="")
        if removed.update(removed="", must_read=not item.study.is_draft):
            log_change(item.study, by, f"Put item {item.number} back.")


def _papers(study: Study, *pks: int) -> Papers:
    """Under the lock, since an import may have changed them after the page was read."""
    jobs.check_whole(study)
    papers = papers_with(study, pks)
    if not papers.rows.keys() >= set(pks):
        raise BadInput("That record has been deleted meanwhile.")
    return papers
