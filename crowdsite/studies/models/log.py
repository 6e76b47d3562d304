"""The answer log, which is the only truth, and the leases that lead to it."""

from django.db import models
from django.db.models import F, Q

from crowdsite import analysis
from crowdsite.studies.models.people import Browser, Participant
from crowdsite.studies.models.study import Study, new_token


class Ledger(models.Model):
    """A study's counters. Whoever writes to the study's log locks this row first."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True)
    # The last sequence number given out, and the last that the results have seen.
    last_seq = models.PositiveBigIntegerField(default=0, db_column="head")
    cursor = models.PositiveBigIntegerField(default=0)
    # Rises when the past may mean something else: after an approval, merge or exclusion.
    epoch = models.PositiveBigIntegerField(default=1)
    computed_epoch = models.PositiveBigIntegerField(default=0)
    # How many answers have been undone.
    undos = models.PositiveBigIntegerField(default=0, db_default=0)
    computed_undos = models.PositiveBigIntegerField(default=0, db_default=0)
    # Rises with each change to the settings, or to what the study asks about.
    design_version = models.PositiveBigIntegerField(default=1)
    # Rises when it changes who can still answer what, which needs no reading of the past.
    attendance = models.PositiveBigIntegerField(default=0)
    computed_attendance = models.PositiveBigIntegerField(default=0)
    # The version of the engine that made the stored results, and what they say of the study's end.
    engine = models.PositiveSmallIntegerField(default=0)
    complete = models.BooleanField(default=False)
    wants_newcomers = models.BooleanField(default=False)
    # Rises whenever the stored offers or results may have changed.
    version = models.PositiveBigIntegerField(default=0)
    behind_since = models.DateTimeField(null=True)
    error = models.CharField(max_length=200, blank=True)
    study_weights = models.JSONField(default=list, db_column="odds")

    enrolled = models.PositiveIntegerField(default=0)
    erased = models.PositiveIntegerField(default=0)
    # Answers that count against the budget.
    spent = models.PositiveBigIntegerField(default=0)

    FOLLOWED = {
        "last_seq": "cursor",
        "undos": "computed_undos",
        "attendance": "computed_attendance",
        "epoch": "computed_epoch",
    }
    """The counters that the results follow, each with the field that says how far they have."""

    @property
    def is_behind(self) -> bool:
        pairs = self.FOLLOWED.items()
        return self.is_outdated or any(getattr(self, a) > getattr(self, b) for a, b in pairs)

    @property
    def is_outdated(self) -> bool:
        """Whether the stored results miss a decision, or are another engine's."""
        return self.computed_epoch < self.epoch or self.engine != analysis.ENGINE_VERSION

    @classmethod
    def behind(cls) -> models.QuerySet["Ledger"]:
        trailing = [(f"{name}__gt", F(followed)) for name, followed in cls.FOLLOWED.items()]
        return cls.objects.filter(
            Q(*trailing, _connector=Q.OR) | ~Q(engine=analysis.ENGINE_VERSION)
        )


class Lease(models.Model):
    """A question in one participant's hands."""

    class Purpose(models.TextChoices):
        QUESTION = "question"
        PRACTICE = "practice"
        ATTENTION = "attention"
        CONFIRM = "confirm"
        WAVE = "wave"

    class Outcome(models.TextChoices):
        ANSWERED = "answered"
        SKIPPED = "skipped"
        UNDONE = "undone"

    token = models.CharField(max_length=32, unique=True, default=new_token)
    study = models.ForeignKey(Study, models.CASCADE, related_name="leases")
    participant = models.ForeignKey(
        Participant, models.CASCADE, related_name="leases", db_index=False
    )
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.QUESTION)
    # The kind's key for the question. Empty for one that the participant fills in.
    question = models.CharField(max_length=100, blank=True)
    # The key that this person is not to be offered again, after any merges.
    merged_question = models.CharField(max_length=100, blank=True, db_column="about")
    wording = models.JSONField()
    # Whether it counts against quotas and the budget.
    holds_place = models.BooleanField()
    issued = models.DateTimeField()
    expires = models.DateTimeField()

    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    # The form's fields as they were sent. Before that, those of an undone answer, to start from.
    sent = models.JSONField(default=dict)
    turn = models.PositiveIntegerField(null=True)
    browser = models.ForeignKey(Browser, models.CASCADE, null=True, related_name="leases")

    class Meta:
        indexes = [
            models.Index(fields=["participant", "turn"], name="lease_turns"),
            models.Index(fields=["study", "outcome", "expires"], name="lease_live"),
        ]


class Answer(models.Model):
    """One entry in the log. Each kind stores what was said in a table of its own."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="answers", db_index=False)
    # Taken under the ledger's lock. Primary keys would not do: they commit out of order.
    seq = models.PositiveBigIntegerField()
    lease = models.OneToOneField(Lease, models.CASCADE)
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="answers")
    purpose = models.CharField(max_length=10, choices=Lease.Purpose)
    at = models.DateTimeField()
    seconds = models.FloatField()
    undone = models.BooleanField(default=False)
    # Where the right answer is known, whether this is it. It follows the known answers.
    correct = models.BooleanField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "seq"], name="one_seq")]
        indexes = [models.Index(fields=["study", "seq"], condition=Q(undone=True), name="undone")]
