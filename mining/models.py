"""A mining study's settings, its terms, and what people say about rules."""

from django.db import models

from crowdsite.files.lists import MAX_CATEGORY, MAX_CODE, MAX_TERM
from crowdsite.studies.models import Answer, Study
from crowdsite.studies.models.study import between
from mining.analysis import keys
from mining.analysis.scales import DAYS
from mining.analysis.values import When
from mining.engine.design import EVERYONE
from mining.engine.strategies import DEFAULT_STRATEGY


def default_strategy() -> str:
    return DEFAULT_STRATEGY


class Setup(models.Model):
    class Period(models.TextChoices):
        WEEK = "week", "The past week"
        MONTH = "month", "The past month"
        YEAR = "year", "The past year"

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="mining")
    strategy = models.CharField(max_length=20, default=default_strategy)
    support = models.FloatField(default=0.03, validators=between(0.0001, 0.99))
    confidence = models.FloatField(default=0.3, validators=between(0.01, 0.99))
    max_size = models.PositiveSmallIntegerField(default=3, validators=between(2, 4))
    unit = models.CharField(max_length=40, default=DAYS)
    period = models.CharField(max_length=10, choices=Period, default=Period.YEAR)
    # Lines of "label = value". Empty means the standard scale.
    frequencies = models.JSONField(default=list, blank=True)
    confidences = models.JSONField(default=list, blank=True)
    screen = models.BooleanField(default=True)
    approve_after = models.PositiveSmallIntegerField(
        null=True, blank=True, validators=between(2, 1000)
    )
    open_share = models.FloatField(null=True, blank=True, validators=between(0, 1))
    open_decay = models.FloatField(null=True, blank=True, validators=between(1, 10**6))


class Term(models.Model):
    """A wording as it was given. Merging and rewording only point it at another term."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        APPROVED = "approved"
        MERGED = "merged"
        REJECTED = "rejected"

    class Role(models.TextChoices):
        EITHER = "either"
        CONDITION = "condition"
        OUTCOME = "outcome"

    study = models.ForeignKey(Study, models.CASCADE, related_name="terms", db_index=False)
    text = models.CharField(max_length=MAX_TERM)
    # The text without its case, which is what makes two terms one.
    folded = models.TextField()
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    merged_into = models.ForeignKey("self", models.RESTRICT, null=True, related_name="synonyms")
    role = models.CharField(max_length=10, choices=Role, default=Role.EITHER)
    # The researcher's own, such as a questionnaire's "007" and "Sleep". Two terms may share either.
    code = models.CharField(max_length=MAX_CODE, default="", db_default="")
    category = models.CharField(max_length=MAX_CATEGORY, default="", db_default="")
    # Whether the researcher listed it, so that it is asked about before anyone mentions it.
    starting = models.BooleanField(default=False)
    # The term that a researcher gave this wording to.
    reworded_from = models.ForeignKey("self", models.SET_NULL, null=True, related_name="rewordings")
    # When a decision last changed it, and its fields before the first. See `design.term_log`.
    decided = models.DateTimeField(null=True)
    origin = models.JSONField(default=dict)
    # These two only shape suggestions: its meaning, and the ids of the terms from whose groups a
    # researcher took it. They are in this row so that they are erased with it.
    vector = models.BinaryField(null=True)
    unlike = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "folded"], name="one_term")]

    def __str__(self) -> str:
        return self.text

    @property
    def tag(self) -> str:
        return keys.tag(self.pk)

    def root(self) -> "Term":
        """The term that this one counts as."""
        return self.merged_into.root() if self.merged_into else self

    def listed_rules(self) -> list["ListedRule"]:
        return list(self.study.listed_rules.filter(key__contains=self.tag))

    def facts(self) -> dict[str, str]:
        status = f"counts as “{self.root()}”" if self.merged_into_id else self.status
        labels = {"Its code": self.code, "Its category": self.category}
        return {"Term": f"“{self.text}”: {status}", "Its role": self.role, **labels}


class ListedRule(models.Model):
    """A rule that the researcher has named."""

    class Purpose(models.TextChoices):
        GIVEN = "given", "To be asked from the start"
        REMOVED = "removed", "Given, and removed after launch"
        FROZEN = "frozen", "To be confirmed"
        WAVE = "wave", "To be asked again"

    study = models.ForeignKey(Study, models.CASCADE, related_name="listed_rules")
    purpose = models.CharField(max_length=10, choices=Purpose)
    key = models.CharField(max_length=100)
    # See `mining.analysis.values.Hypothesis`.
    listed = models.CharField(max_length=15, default=When.UNKNOWN.value)
    people = models.PositiveIntegerField(default=0)
    planned = models.PositiveIntegerField(default=0)
    wave = models.PositiveSmallIntegerField(default=1, db_default=1)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "purpose", "key", "wave"], name="one_rule")
        ]

    @property
    def put_to(self) -> int | str:
        """As a form or a study file gives it."""
        return "everyone" if self.people == EVERYONE else self.people or ""

    def facts(self) -> dict[str, str]:
        return {"Put to": str(self.put_to or "as many as it needs")}


class Confirmation(models.Model):
    """The thresholds as they were when the rules were frozen, and how the round ended."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True)
    support = models.FloatField()
    confidence = models.FloatField()
    # Holm's procedure. A round frozen under Bonferroni's keeps that, since it was fixed beforehand.
    stepwise = models.BooleanField(default=True)
    ended = models.BooleanField(default=False)
    # At the end: the log's last answer, and how many people's answers counted.
    last_answer = models.PositiveBigIntegerField(null=True)
    people = models.PositiveIntegerField(null=True)
    # The people erased since the end, and the frozen rules that went with an erased person's term.
    erased = models.PositiveIntegerField(default=0)
    lost_rules = models.PositiveIntegerField(default=0)


class Report(models.Model):
    """What one answer says. Its rule has the terms as they were asked or typed."""

    answer = models.OneToOneField(Answer, models.CASCADE, primary_key=True)
    rule = models.CharField(max_length=100)
    terms = models.ManyToManyField(Term, related_name="reports")
    volunteered = models.BooleanField()
    frequency = models.FloatField()
    frequency_option = models.TextField()
    confidence = models.FloatField(null=True)
    confidence_option = models.TextField(blank=True)
