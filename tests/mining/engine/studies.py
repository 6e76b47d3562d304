"""Small designs, logs and crowds for the engine's tests."""

from crowdsite.analysis import fold
from mining.engine.design import Design
from mining.engine.rules import Rule, RuleAnswer
from mining.engine.strategies import miner

TERMS = tuple("abcdefghijkl")


def rule(text):
    """From "ab>c"."""
    return Rule.of(*text.split(">"))


def design(strategy="pooled", **settings):
    return Design(strategy, **{"support": 0.03, "confidence": 0.3, **settings})


def said(text, frequency, confidence, people):
    return [RuleAnswer(person, rule(text), frequency, confidence) for person in people]


def fed(own_design, answers):
    return fold(miner(own_design), answers)
