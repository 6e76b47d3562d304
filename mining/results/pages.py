"""What mining adds to the shared pages. See `kinds.results.Pages`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from crowdsite.analysis import Plain, Results
from crowdsite.phrasing import counted, percent
from crowdsite.studies.kinds.results import Chart, Query, Tab
from crowdsite.studies.language.wording import Words
from crowdsite.studies.models import Role, Study
from mining.analysis import keys, scales
from mining.analysis.values import Summary, When
from mining.asking import sentences
from mining.design import moderation, suggesting
from mining.engine.findings import MIN_RESPONDENTS, State
from mining.models import Term
from mining.results import confirming, forest, waves
from mining.results.rule_lists import FEWEST_HOLDERS, RuleList
from mining.results.splits import OwnAnswers, Split, named_grouping

TABS: Sequence[Tab] = (
    Tab("Hypotheses", "mining:tested"),
    Tab("Groups", "mining:groups"),
    Tab("Waves", "mining:waves"),
    Tab("New terms", "mining:queue", Role.EDITOR),
    Tab("Confirm", "mining:confirm"),
)
DESIGN_TABS: Sequence[Tab] = (Tab("Terms", "mining:terms"),)
SHARED = (
    "It shows no participant, no term that you have not approved, no habit that fewer than "
    "five people have, and no group of fewer than five."
)
PEOPLE_COLUMN = "Consistency"
NEXT_RULES = 8
WAITING_TERMS = 5
REPORTED_RULES = 300


def findings(study: Study, results: Results, query: Query) -> Plain:
    rules = RuleList(study, results.columns)
    offers = (
        study.offers.filter(rank__gte=0)
        .order_by("rank")
        .values_list("question", "weight")[:NEXT_RULES]
    )
    context: dict[str, Any] = {
        **rules.sections(query),
        "verdicts": confirming.verdicts(study),
        "often": scales.in_words(study.mining.support, study.mining.unit),
        "needed": MIN_RESPONDENTS,
        "prediction": _prediction(study, results),
        "next": [(rules.parts(keys.decode(key)), grade) for key, grade in offers],
    }
    if study.can_edit:
        queue = moderation.queue(study)
        waiting = suggesting.one_by_one(study, list(queue[:WAITING_TERMS]))
        context.update(waiting=waiting, waiting_count=queue.count())
    return context


def headline(summary: Plain) -> str:
    counts = Summary(**summary)
    promising = f"{counts.promising:,} promising, " if counts.promising else ""
    significant = counted(counts.significant, "significant rule")
    return f"{significant}, {promising}{counts.undecided:,} undecided"


def _prediction(study: Study, results: Results) -> str:
    """How well the model predicted answers that it had not seen."""
    if (found := Summary(**results.summary).prediction) is not None:
        return (
            f"Predicting each of {counted(found.rules, 'rule')} without its own answers, the model "
            f"missed their mean confidence by {100 * found.error:.0f} points on average, and its "
            f"90% range held it for {percent(found.covered)} of them."
        )
    too_early = (
        "Too few rules have five answers yet to say how well the model predicts unseen ones."
    )
    return too_early if study.mining.strategy == "pooled" and study.ledger.spent else ""


def charts(study: Study, results: Results, *, public: bool) -> Mapping[str, Chart]:
    from mining.results import pictures  # Matplotlib takes half a second to load.

    return pictures.of_study(study, results, public=public)


def report(study: Study, results: Results, *, public: bool) -> Plain:
    own, grouping = OwnAnswers(study, results, public=public), named_grouping(study)
    rules = own.rules
    significant = rules.in_state(State.SIGNIFICANT)
    # A rule stands by itself where the simpler one that it folds under may not be shown.
    under = results.columns["folds_under"]
    rows = rules.best_first(significant & (rules.stands_alone | ~rules.showable[under]))
    typed = moderation.with_people(study.terms.filter(starting=False)).filter(people__gt=0)
    statuses = Counter(term.status for term in typed)
    facts, status = design_facts(study, rules.words), confirming.status(study) or {}
    verdicts = confirming.verdicts(study)
    shown = confirming.for_outsiders(verdicts, rules) if verdicts and public else verdicts
    split = grouping and Split(own, grouping)
    return {
        "charts": _forests(own, split),
        **{name: facts[name] for name in ("setup", "often", "frequencies", "confidences")},
        "prediction": _prediction(study, results),
        "rules": [rules.one(row) for row in rows[:REPORTED_RULES]],
        "hypotheses": (hypotheses := own.hypotheses()),
        "listed": len(own.listed),
        "hidden_hypotheses": len(own.listed) - len(hypotheses),
        "prelisted": sum(each.listed is When.BEFORE for each in own.listed),
        "split": split,
        "waves": waves.sections(own),
        "longer": int(significant.sum()) - len(rows),
        "unlisted": max(len(rows) - REPORTED_RULES, 0),
        "withheld": Summary(**results.summary).significant - int(significant.sum()),
        "starting": len(rules.vocabulary.starting()),
        "statuses": dict(statuses),
        **{name: status.get(name) for name in ("confirmation", "joined", "left_out")},
        "verdicts": shown,
        "hidden_verdicts": len(verdicts or ()) - len(shown or ()),
        "resting": None if verdicts is None else confirming.people_counted(study),
        "frozen": confirming.length(study),
    }


def _forests(own: OwnAnswers, split: Split | None) -> list[Chart]:
    """Of the hypotheses, and for the team also of the rules that were asked again."""
    shown = (each for each in own.tested if each.holders >= FEWEST_HOLDERS or not own.public)
    rules = [each.rule for each in shown if each.rule] if own.study.ledger.spent else []
    found = [forest.overall(own, rules)]
    if split and len(split.sizes) > 1:
        found.append(forest.by_group(split, rules))
    if not own.public and (repeated := waves.following(own)):
        found.append(forest.by_wave(own, repeated, (each.rule for each in repeated)))
    return [forest.chart(own, each, "confidence") for each in found if each.rules]


def design_facts(study: Study, words: Words) -> Plain:
    setup = study.mining
    return {
        "setup": setup,
        "often": scales.in_words(setup.support, setup.unit),
        "frequencies": sentences.frequency_options(words, setup),
        "confidences": sentences.confidence_options(words, setup),
        "terms": study.terms.filter(status=Term.Status.APPROVED).order_by("folded"),
    }
