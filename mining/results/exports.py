"""A mining study's columns in exports. See `kinds.results.Exports`."""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np
from django.db.models import QuerySet

from crowdsite.analysis import Cell, Results, Row
from crowdsite.files.errors import BadField
from crowdsite.studies.kinds.results import Download, Further, Keyed, Table
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Answer, Lease, Study
from mining.analysis import keys, own_answers, table, waves
from mining.analysis.fold import TERM_COLUMNS
from mining.analysis.term_states import LABELS
from mining.analysis.vocabulary import Vocabulary
from mining.asking import sentences
from mining.engine.groups.differences import Comparison
from mining.inputs import hypotheses, vocabulary_of
from mining.results.confirming import is_over, verdicts
from mining.results.rule_lists import RuleList
from mining.results.splits import OwnAnswers
from mining.results.waves import following

DOWNLOADS: Sequence[Download] = ()
SELECTIONS: Mapping[str, Callable[..., Download]] = {}
ANSWERS_A_RULE = 4
TERMS = {
    column: f"A term of the {side}."
    for side, columns in zip(("condition", "outcome"), TERM_COLUMNS, strict=True)
    for column in columns
}
TERM_LIST = {
    "term": "Its present wording.",
    "code": "The researcher's code for it. It is text, even where it looks like a number.",
    "category": "The researcher's category for it.",
    "role": "condition, outcome or either.",
    "synonyms": "The other wordings that count as it, with semicolons between them.",
    "listed": "Whether the researcher listed it. If not, a participant brought it.",
}
RESULTS = {
    "rule": "The condition's terms, an arrow, and the outcome's terms.",
    "state": "significant (probability from 0.9) or not significant (up to 0.1), once enough "
    "people have answered about this very rule. Until then promising or unlikely. Else undecided.",
    "probability": "That both the support and the confidence reach their thresholds. "
    "It is kept within 0.01 and 0.99 until 20 people have answered about the rule.",
    "support": "The share of occasions with both condition and outcome, averaged over everyone.",
    "support_low": "The lower end of its 90% interval.",
    "support_high": "The upper end of its 90% interval.",
    "confidence": "How often the outcome follows, averaged over those who ever meet the condition.",
    "confidence_low": "The lower end of its 90% interval.",
    "confidence_high": "The upper end of its 90% interval.",
    "reach": "The share of those asked who ever meet the condition.",
    "lift": "The confidence divided by how often the outcome holds anyway.",
    "people": "People whose answer about this very rule counts.",
    "mentions": "People who named it as a habit of their own.",
    "inferred": "Whether nobody was asked about it, so that it rests on related rules.",
    "folds_under": "A simpler rule to which this one adds nothing.",
    "own_support": "The plain mean of the closed answers about this very rule, under pooled.",
    "own_confidence": "The same, among those of them who ever meet the condition.",
    "note": "Why an interval leaves out one of those two, where it does.",
}
CONFIRMATION = {
    "sentence": "The frozen rule in the study's present wording.",
    "rule": f"{RESULTS['rule']} As they were frozen.",
    "verdict": "confirmed, refuted or still open, against the thresholds in decisions.json.",
    "support": "The plain mean over the people in the confirmation.",
    "support_low": "The lower end of its interval, of at least 90%, widened for multiple tests.",
    "support_high": "The upper end of that interval.",
    "confidence": "The plain mean over those of them who ever meet the condition.",
    "confidence_low": "The lower end of its interval, of at least 90%, widened for multiple tests.",
    "confidence_high": "The upper end of that interval.",
    "people": "People who answered about it.",
    "meeting": "Those of them who ever meet the condition.",
    "holders": "Those of them who ever follow the rule.",
}
MEANS = {
    "people": "People whose closed answer about this very rule counts.",
    "meeting": "Those of them who ever meet the condition, and so gave a confidence.",
    "support": "The plain mean over the people.",
    "support_low": "The lower end of its 95% interval.",
    "support_high": "The upper end of its 95% interval.",
    "confidence": "The plain mean over those who ever meet the condition.",
    "confidence_low": "The lower end of its 95% interval.",
    "confidence_high": "The upper end of its 95% interval.",
}
HYPOTHESES = {
    "hypothesis": "Its place in the list.",
    "rule": RESULTS["rule"],
    "listed": "before launch, after launch, or not recorded.",
    "removed": "Whether it was taken off the list after launch.",
    "put_to": "everyone, or at least so many people. Empty if that was left to the study.",
    "state": "As in results.csv, or: not asked, term not approved.",
    **MEANS,
    "holders": "Those of the people who ever follow the rule.",
}
GROUPS = {
    "row": "The rule and the group.",
    "rule": f"{RESULTS['rule']} It has rows if five people of each of two groups answered it.",
    "group": "A group of at least five people.",
    **MEANS,
    **{
        f"difference_{measure}{end}": line
        for measure in ("support", "confidence")
        for end, line in (
            ("", f"This group's {measure} less that of all the others. One group has it."),
            ("_low", "The lower end of its 95% interval."),
            ("_high", "The upper end of its 95% interval."),
        )
    },
    "p": "Of a permutation test, allowing for both measures and for any steering, "
    "but not for the number of rules.",
    "differs": "Whether it passes Holm's procedure over all the rules that were looked at.",
}
WAVES = {
    "row": "The wave, the rule and any group.",
    "wave": "From 2. The study itself is wave 1.",
    "rule": RESULTS["rule"],
    "group": "Empty for everyone, or else a group of at least five people in the named grouping.",
    "picked": "Whether it was no hypothesis before launch. If it was chosen for its first answers, "
    "regression to the mean adds to its change.",
    "changed": "Whether either change passes Holm's procedure over the wave's rules and measures.",
    **MEANS,
    "people": "People whose answer in this wave counts, with or without a first answer.",
    "pairs": "Those of them whose closed answer in wave 1 counts too.",
    "pairs_meeting": "Those of the pairs who met the condition both times.",
    "lost": "Invited people with an answer in wave 1, and none that counts in this wave.",
    **{
        name.format(measure): line.format(measure)
        for measure in ("support", "confidence")
        for name, line in (
            ("before_{}", "The pairs' mean {} in wave 1."),
            ("after_{}", "The same people's in this wave."),
            ("change_{}", "The mean of each one's later {} less their first."),
            ("change_{}_low", "The lower end of its 95% interval."),
            ("change_{}_high", "The upper end of its 95% interval."),
            ("p_{}", "Two-sided, against no mean change. It does not allow for other tests."),
            ("contrast_{}", "This group's change in {} less that of the other groups."),
            ("contrast_{}_low", "The lower end of its 95% interval."),
            ("contrast_{}_high", "The upper end of its 95% interval."),
            (
                "attrition_{}",
                "The {} in wave 1 of those who answered again, less that of the lost.",
            ),
            ("attrition_{}_low", "The lower end of its 95% interval."),
            ("attrition_{}_high", "The upper end of its 95% interval."),
        )
    },
}


def size(study: Study) -> int:
    return study.ledger.last_seq // ANSWERS_A_RULE


def answers(study: Study, answers: QuerySet[Answer]) -> Table:
    vocabulary = vocabulary_of(study)
    said = ("frequency", "frequency_option", "confidence", "confidence_option")
    columns = {
        "question": "open where the participant named the rule, and otherwise closed.",
        **{name: f"{line} As asked or typed, before any merge." for name, line in TERMS.items()},
        "frequency": "How often the condition holds, or with no condition, the outcome. "
        "This and the next three are empty in a confirmation that has not ended.",
        "frequency_option": "The option chosen for it.",
        "confidence": "How often the outcome follows. Empty after never.",
        "confidence_option": "The option chosen for it.",
        "approved": "Whether all of its terms are approved. If not, it does not count.",
    }
    columns["wave"] = "1 for the study itself, or the later wave in which it was given."
    group = ["participant__group"] if study.compare_by else []
    columns |= {"group": "The participant's, among those that the study compares."} if group else {}

    @cache
    def rule(key: str) -> tuple[list[Cell], bool]:
        sides = keys.decode(key)
        return _term_cells(sides, vocabulary.texts), vocabulary.approves(sides)

    def rows() -> Iterator[list[Cell]]:
        is_blind = not is_over(study)
        names = (f"report__{name}" for name in ("rule", "volunteered", *said))
        for purpose, key, volunteered, *cells in answers.values_list(
            "purpose", *names, "participant__wave", *group
        ).iterator():
            cells, theirs = cells[: len(said)], cells[len(said) :]
            if purpose == Lease.Purpose.CONFIRM and is_blind:
                cells = [None] * len(cells)
            if key is None:
                yield [*[None] * (len(columns) - len(theirs)), *theirs]
                continue
            terms, approved = rule(key)
            yield ["open" if volunteered else "closed", *terms, *cells, approved, *theirs]

    return Table(columns, rows())


def results(study: Study, results: Results) -> Table:
    vocabulary, words = vocabulary_of(study), words_of(study)
    texts = vocabulary.texts
    labels = {name: found for name in LABELS if any((found := vocabulary.labels(name)).values())}
    columns = {"sentence": "The rule in the study's wording.", **RESULTS, **TERMS}
    columns |= {f"{term}_{name}": f"The {name} of {term}." for name in labels for term in TERMS}

    def rows() -> Iterator[list[Cell]]:
        for row, cells in enumerate(table.rows(results.columns, texts)):
            sides = table.sides(results.columns, row)
            sentence = "".join(sentences.rule_parts(words, texts, sides))
            terms = (cell for by in (texts, *labels.values()) for cell in _term_cells(sides, by))
            yield [sentence, *(cells[column] for column in RESULTS), *terms]

    return Table(columns, rows())


def results_after(study: Study, results: Results, cursor: str, limit: int) -> Keyed:
    """In the order of their terms' ids."""
    if cursor and not re.fullmatch("[0-9]{1,18}(-[0-9]{1,18}){5}", cursor):
        raise BadField("cursor", "It is not one that this list gave.")
    rules, last = (
        RuleList(study, results.columns),
        [int(each) for each in cursor.split("-") if each],
    )
    ids = results.columns["terms"].reshape(-1, 2 * table.SIDE_WIDTH).tolist()
    later = (row for row in np.flatnonzero(rules.showable).tolist() if ids[row] > last)
    page, texts = heapq.nsmallest(limit, later, key=ids.__getitem__), rules.vocabulary.texts
    keyed = []
    for row, cells in zip(page, table.rows(results.columns, texts, page), strict=True):
        condition, outcome = keys.worded(sides := table.sides(results.columns, row), texts)
        worded = {"sentence": "".join(rules.parts(sides)), "if": condition, "then": outcome}
        keyed.append(("-".join(map(str, ids[row])), worded | cells))
    return keyed


def further(study: Study) -> Iterator[Further]:
    yield Further("terms", "Terms", "Each approved term, with its code and category.", _terms)
    if hypotheses(study):
        about = "Every listed rule with its plain means, whatever came of it."
        yield Further("hypotheses", "Hypotheses", about, _hypotheses)
    if study.compare_by:
        about = "Each group’s plain means for each rule, and their difference."
        yield Further("groups", "Groups", about, _groups)
    if study.waves.exists():
        about = "Each later wave’s plain means, paired changes and attrition, for each rule."
        yield Further("waves", "Waves", about, _waves)


def _waves(study: Study, results: Results) -> Table:
    own = OwnAnswers(study, results)
    return _table(WAVES, waves.rows(following(own), own.vocabulary))


def _terms(study: Study, results: Results) -> Table:
    vocabulary = vocabulary_of(study)
    listed, synonyms = set(vocabulary.starting()), defaultdict[int, list[str]](list)
    for id_ in sorted(vocabulary.approved - vocabulary.shown):
        synonyms[vocabulary.roots[id_]].append(vocabulary.texts[id_])

    def rows() -> Iterator[list[Cell]]:
        for term in (vocabulary.terms[id_] for id_ in sorted(vocabulary.shown)):
            text, others = term["text"], "; ".join(synonyms[term["id"]])
            yield [text, term["code"], term["category"], term["role"], others, text in listed]

    return Table(TERM_LIST, rows())


def _hypotheses(study: Study, results: Results) -> Table:
    own = OwnAnswers(study, results)
    return _table(HYPOTHESES, own_answers.hypothesis_rows(own.tested, own.vocabulary))


def _groups(study: Study, results: Results) -> Table:
    own = OwnAnswers(study, results)
    return groups(own.compared(), own.vocabulary)


def groups(compared: Comparison, vocabulary: Vocabulary) -> Table:
    return _table(GROUPS, own_answers.group_rows(compared, vocabulary))


def _table(columns: Mapping[str, str], rows: Iterable[Row]) -> Table:
    return Table(columns, ([row[name] for name in columns] for row in rows))


def confirmation(study: Study) -> Table | None:
    if (rows := verdicts(study)) is None:
        return None
    return _table(CONFIRMATION, rows)


def _term_cells(sides: keys.Sides, texts: Mapping[int, str]) -> list[Cell]:
    return [
        texts[side[place]] if place < len(side) else None
        for side in sides
        for place in range(table.SIDE_WIDTH)
    ]
