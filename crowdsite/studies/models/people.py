"""Participants, their consent and their browsers, and what is kept when they withdraw."""

from django.db import models
from django.db.models import Q

from crowdsite.engine.sitting import Sitting
from crowdsite.studies.models.study import Link, Study


class Consent(models.Model):
    """One version of a study's consent text."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="consents")
    version = models.PositiveIntegerField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_version")]


class People(models.Manager["Participant"]):
    def get_queryset(self) -> models.QuerySet["Participant"]:
        return super().get_queryset().filter(first=None)


class Participant(models.Model):
    """A person. Each later wave that they come to is a further row, with the same number.

    That row has its own progress, browsers, exit and pay, and tells an answer's wave. `objects`
    and `study.participants` have one row for each person, and `in_any_wave` has them all.
    """

    class Cohort(models.TextChoices):
        MAIN = "main"
        CONFIRM = "confirm", "Confirmation"
        WAVE = "wave", "Later wave"
        TEST = "test"

    class Exit(models.TextChoices):
        FINISHED = "finished"
        NO_WORK = "no_work", "No work left"
        FAILED = "failed", "Failed checks"
        SKIPPED = "skipped", "Skipped everything"
        INELIGIBLE = "ineligible", "Not eligible"
        QUOTA = "quota", "Quota full"

    PAYING = (Exit.FINISHED, Exit.NO_WORK)
    TURNED_AWAY = (Exit.INELIGIBLE, Exit.QUOTA)

    # The fields that answering changes. Read them again once the ledger is locked.
    PROGRESS = (
        *("turns", "sitting_began", "answered", "target", "last_seq"),
        *("skips", "checks_given", "checks_failed", "paid", "waiting_since", "is_out", "exit"),
        "moved_on",
    )

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    # In order of arrival, and never used again. Test runs have 0.
    number = models.PositiveIntegerField()
    wave = models.PositiveSmallIntegerField(default=1, db_default=1)
    first = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    cohort = models.CharField(max_length=10, choices=Cohort, default=Cohort.MAIN)
    route = models.CharField(max_length=10, choices=Study.Platform, default=Study.Platform.OPEN)
    platform_id = models.CharField(max_length=64, blank=True)
    # A hash of the platform's id for this attempt, such as Prolific's SESSION_ID.
    submission = models.CharField(max_length=64, blank=True)
    link = models.OneToOneField(Link, models.SET_NULL, null=True, related_name="participant")
    consent = models.ForeignKey(Consent, models.RESTRICT)
    consented = models.DateTimeField(auto_now_add=True)
    # Their replies before and after the sitting, or None until they are sent.
    background = models.JSONField(null=True)
    afterwards = models.JSONField(null=True)
    # Those of their link's parameters that the study names.
    parameters = models.JSONField(default=dict)
    # False until they have passed a study's eligibility rules and quotas, and if they do not.
    has_place = models.BooleanField(default=True)
    # Theirs in the study's `compare_by`, if any. It is set before their first answer, for good.
    group = models.CharField(max_length=200, blank=True, default="", db_default="")

    # Leases ended, and where the present sitting began among them.
    turns = models.PositiveIntegerField(default=0)
    sitting_began = models.PositiveIntegerField(default=0)
    # Answers given in the present sitting, and how many it has.
    answered = models.PositiveIntegerField(default=0)
    target = models.PositiveIntegerField()
    last_seq = models.PositiveBigIntegerField(default=0)
    # Of the present sitting too, but for a failed check carried over from the last one.
    skips = models.PositiveIntegerField(default=0)
    checks_given = models.PositiveIntegerField(default=0)
    checks_failed = models.PositiveIntegerField(default=0)
    # Over all sittings. See `crowdsite.studies.participants.pay`.
    paid = models.PositiveIntegerField(default=0)
    waiting_since = models.DateTimeField(null=True)
    # Whether they are on the last page, or have walked away. They keep their exit if they go on.
    is_out = models.BooleanField(default=False)
    exit = models.CharField(max_length=10, choices=Exit, blank=True)
    # Whether they have begun a later wave, so that this one asks them nothing more.
    moved_on = models.BooleanField(default=False, db_default=False)

    left_out = models.BooleanField(default=False)
    # Whether the researcher has overruled the engine's filter for careless answers.
    trusted = models.BooleanField(default=False)

    objects = People()
    in_any_wave = models.Manager["Participant"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "number", "wave"], condition=Q(number__gt=0), name="one_number"
            ),
            models.UniqueConstraint(
                fields=["study", "platform_id", "wave"],
                condition=~Q(platform_id="") & Q(number__gt=0),
                name="one_person",
            ),
        ]

    @property
    def person_id(self) -> int:
        return self.first_id or self.pk

    def in_every_wave(self) -> models.QuerySet["Participant"]:
        return Participant.in_any_wave.filter(Q(pk=self.person_id) | Q(first=self.person_id))

    @property
    def is_test(self) -> bool:
        return self.cohort == self.Cohort.TEST

    @property
    def is_turned_away(self) -> bool:
        return self.exit in self.TURNED_AWAY

    @property
    def sitting(self) -> Sitting:
        return Sitting(self.target, self.study.attention_checks)

    @property
    def may_skip(self) -> bool:
        return self.sitting.may_skip(self.skips)

    @property
    def has_answered_all(self) -> bool:
        return self.sitting.is_over(self.answered)

    @property
    def scope(self) -> str:
        """Names the cookie and the address, so that studies and test runs share no state."""
        return self.study.key + ("-test" if self.is_test else "")

    @property
    def label(self) -> str:
        return f"{self.number} in wave {self.wave}" if self.wave > 1 else str(self.number)

    @property
    def tag(self) -> str:
        return f"[participant {self.number}]"

    def facts(self) -> dict[str, str]:
        counted = "trusted" if self.trusted else "counted"
        return {"Their answers": "left out" if self.left_out else counted}


class TurnedAway(models.Model):
    """How many people a rule or a quota kept out. Which one it was is not kept for any person."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="turned_away")
    exit = models.CharField(max_length=10, choices=Participant.Exit)
    reason = models.TextField()
    people = models.PositiveIntegerField(default=0)


class Browser(models.Model):
    """One cookie of a participant. Only hashes of its secrets are stored."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="browsers")
    token_hash = models.CharField(max_length=64, unique=True)
    code_hash = models.CharField(max_length=64, unique=True)
    # False where it came later with nothing but a platform id, which can be guessed.
    vouched = models.BooleanField()
    # Which of the participant's fields of replies it filled, so that its code withdraws them.
    replied = models.JSONField(default=list)
    # The first cookie of the same browser, where this one is for a later wave.
    first = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")

    def in_every_wave(self) -> models.QuerySet["Browser"]:
        first = self.first_id or self.pk
        return Browser.objects.filter(Q(pk=first) | Q(first=first))


class Receipt(models.Model):
    """What is left of an erased participant. Nothing in it leads to a number or an answer."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="receipts")
    cohort = models.CharField(max_length=10, choices=Participant.Cohort)
    paid = models.PositiveIntegerField()
    # By the number of each later wave: "paid", and those of the fields below that it has anew.
    waves = models.JSONField(default=dict)
    # So that their code can still say what was deleted, and delete the rest.
    code_hash = models.CharField(max_length=64, blank=True, db_index=True)

    # The rest is kept only to pay them, or to know someone again who was sent away.
    route = models.CharField(max_length=10, choices=Study.Platform, blank=True)
    platform_id = models.CharField(max_length=64, blank=True)
    submission = models.CharField(max_length=64, blank=True)
    name = models.CharField(max_length=100, blank=True)
    token_hash = models.CharField(max_length=64, blank=True)
    exit = models.CharField(max_length=10, choices=Participant.Exit, blank=True)
    checks_failed = models.PositiveIntegerField(default=0)

    @property
    def is_personal(self) -> bool:
        return bool(self.route)

    def in_wave(self, number: int) -> "Receipt":
        """Unsaved for a later wave, and with no pay or exit if they did not come to it."""
        if number == 1:
            return self
        known_by = {"route": self.route, "platform_id": self.platform_id, "name": self.name}
        return Receipt(**{**known_by, "paid": 0, **self.waves.get(str(number), {})})

    @property
    def wave_numbers(self) -> list[int]:
        return [1, *sorted(map(int, self.waves))]

    @property
    def withdrew_in(self) -> int:
        """The wave whose cookie and code they withdrew with."""
        return next((int(n) for n, kept in self.waves.items() if kept.get("token_hash")), 1)
