"""The direct answers that rules are owed before a verdict, whatever the model makes of them."""

import numpy as np

from crowdsite.engine.arrays import Ints
from mining.engine.findings import HANDFUL, MIN_DIRECT, MIN_DIRECT_LISTED, SURE
from mining.engine.pooled.rule_table import RuleTable

LISTED_SHARE, PROMISING_SHARE = 0.5, 0.1
"""Of a study's answers, the most that go to listed rules' dues, and to probable rules' dues."""


def dues(table: RuleTable, answers: int) -> tuple[Ints, Ints]:
    """The rules to ask before any other until the log has so many answers, and how often each.

    A listed rule is put to someone at once. After that it gets what its likely verdict needs. Where
    a rule's own answers go against that verdict, it is put to some more people.
    """
    is_sure = table.probability >= SURE
    due = np.where(is_sure, MIN_DIRECT, MIN_DIRECT_LISTED)
    is_dismissed = table.probability <= 1 - SURE
    disputed = np.where(table.own_suffice, is_dismissed, is_sure) & (table.answers >= due)
    due[disputed] = np.minimum(table.answers + MIN_DIRECT, HANDFUL)[disputed]
    had = np.minimum(table.answers, due)
    order = np.lexsort((-table.probability, due - had, table.size, had < due))
    owed = (table.given & (had == 0)).astype(float)
    for kind, share in ((table.given, LISTED_SHARE), (is_sure & ~table.given, PROMISING_SHARE)):
        rules = order[kind[order]]
        affordable = rules[due[rules].cumsum() <= share * answers]
        owed[affordable] = (due - had)[affordable]
    rules = order[owed[order] > 0]
    rules = rules[np.argsort(had[rules] + ~table.given[rules] > 0, kind="stable")]
    return rules, owed[rules].astype(np.int64)
