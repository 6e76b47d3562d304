"""A study, its team and its links."""

import secrets
from decimal import Decimal
from pathlib import Path

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from crowdsite.engine.sitting import Sitting

MAX_SEED = 2**31 - 1


def new_token() -> str:
    return secrets.token_hex(16)


def new_seed() -> int:
    return secrets.randbelow(MAX_SEED)


def between(low: float | Decimal, high: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class WholeStudies(models.Manager["Study"]):
    """A study gets its ledger last when it is made, and loses it first when it is deleted."""

    def get_queryset(self) -> models.QuerySet["Study"]:
        return super().get_queryset().filter(ledger__isnull=False)


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class Ending(models.TextChoices):
        BY_HAND = "by hand", "it was closed by hand"
        BUDGET = "budget", "its budget is spent"
        COMPLETE = "complete", "nothing is left to ask"

    class Platform(models.TextChoices):
        OPEN = "open", "Anyone with the link"
        TEAM = "team", "A named team, by personal links only"
        PROLIFIC = "prolific", "Prolific"
        CONNECT = "connect", "CloudResearch Connect"
        SONA = "sona", "SONA"

    # Names the study in participants' addresses, which must not give away its slug.
    key = models.CharField(max_length=32, unique=True, default=new_token)
    slug = models.SlugField(max_length=60, unique=True)
    kind = models.CharField(max_length=20)
    seed = models.PositiveIntegerField(default=new_seed, validators=between(0, MAX_SEED))
    simulated = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    created = models.DateTimeField(auto_now_add=True)
    launched = models.DateTimeField(null=True)

    title = models.CharField(max_length=150)
    instructions = models.TextField(max_length=5000, blank=True)
    language = models.CharField(max_length=8, choices=settings.LANGUAGES, default="en")
    consent = models.TextField(max_length=20_000, blank=True)
    # See `participants.questionnaire`.
    questionnaire = models.JSONField(default=list, blank=True)
    # The names of the link's parameters that are stored.
    parameters = models.JSONField(default=list, blank=True)
    # By grouping and group, how many people may take part.
    quotas = models.JSONField(default=dict, blank=True)
    # The name of the grouping that the questions are steered by. See `participants.groups`.
    compare_by = models.CharField(max_length=64, blank=True, default="", db_default="")
    wording = models.JSONField(default=dict, blank=True)

    questions = models.PositiveIntegerField(default=20, validators=between(1, 1000))
    attention_checks = models.PositiveIntegerField(default=0, validators=between(0, 10))
    budget = models.PositiveIntegerField(null=True, blank=True, validators=between(1, 10**8))
    cost_per_answer = models.DecimalField(
        max_digits=8, decimal_places=4, null=True, blank=True, validators=between(0, 1000)
    )
    max_participants = models.PositiveIntegerField(
        null=True, blank=True, validators=between(1, 10**6)
    )

    platform = models.CharField(max_length=10, choices=Platform, default=Platform.OPEN)
    id_parameter = models.SlugField(max_length=40, blank=True, db_index=False)
    # See `crowdsite.studies.participants.secure_links`.
    secure_link = models.BooleanField(default=False, db_default=False)
    prolific_workspace = models.SlugField(
        max_length=64, blank=True, db_index=False, default="", db_default=""
    )
    exit_finished = models.CharField(max_length=1000, blank=True)
    exit_no_work = models.CharField(max_length=1000, blank=True)
    exit_declined = models.CharField(max_length=1000, blank=True)
    exit_failed = models.CharField(max_length=1000, blank=True)
    exit_ineligible = models.CharField(max_length=1000, blank=True)
    exit_quota = models.CharField(max_length=1000, blank=True)

    objects = WholeStudies()

    role = 0
    """The signed-in researcher's role, where the study came from `access.studies_of`."""

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("findings", args=[self.slug])

    @property
    def sitting(self) -> Sitting:
        return Sitting(self.questions, self.attention_checks)

    @property
    def is_draft(self) -> bool:
        return self.state == self.State.DRAFT

    @property
    def can_edit(self) -> bool:
        return self.role >= Role.EDITOR

    @property
    def is_owned(self) -> bool:
        return self.role >= Role.OWNER

    exported_up_to: int | None = None
    """Set by an export that ends at this place in the log, where the stored results stand."""

    @property
    def uploads(self) -> Path:
        """The folder that holds all of its files."""
        return Path(settings.MEDIA_ROOT) / self.key

    def facts(self) -> dict[str, str]:
        """What a form about this row shows. See `crowdsite.studies.views.researcher.guards`."""
        return {"State": self.state}


class Role(models.IntegerChoices):
    """Each role may do all that the lower ones may."""

    VIEWER = 1
    EDITOR = 2
    OWNER = 3


class Membership(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_role")]

    def facts(self) -> dict[str, str]:
        return {"Role": self.get_role_display()}


class Link(models.Model):
    """An unguessable address."""

    class Purpose(models.TextChoices):
        OPEN = "open"
        PERSONAL = "personal"
        TEST = "test"
        CONFIRM = "confirm"
        WAVE = "wave"
        INVITE = "invite"
        RESULTS = "results"
        # An entrance that no longer works. It still says which language to explain that in.
        RETIRED = "retired"

    ENTRANCES = (Purpose.OPEN, Purpose.PERSONAL, Purpose.TEST, Purpose.CONFIRM, Purpose.WAVE)

    study = models.ForeignKey(Study, models.CASCADE, related_name="links")
    purpose = models.CharField(max_length=10, choices=Purpose)
    token = models.CharField(max_length=32, unique=True, default=new_token)
    name = models.CharField(max_length=100, blank=True)
    # What an invitation makes its holder.
    role = models.PositiveSmallIntegerField(choices=Role, null=True)
    # How many people a confirmation takes.
    places = models.PositiveIntegerField(null=True)
    # A personal link that has been used stays, to say who its participant is.
    revoked = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self) -> str:
        page = "join" if self.purpose in self.ENTRANCES else self.purpose
        return reverse(page, args=[self.token])

    def facts(self) -> dict[str, str]:
        return {"Address": "revoked" if self.revoked else f"ends in {self.token[-4:]}"}


class Wave(models.Model):
    """A round in which a study's own people get set questions again. The study itself is wave 1."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="waves", db_index=False)
    number = models.PositiveSmallIntegerField()
    link = models.OneToOneField(Link, models.CASCADE, related_name="wave")
    # Whoever joins the study after this participant is not invited.
    last_participant = models.PositiveIntegerField()
    opened = models.DateTimeField(auto_now_add=True)
    closed = models.DateTimeField(null=True)

    # On a platform, each wave is a task of its own.
    exit_finished = models.CharField(max_length=1000, blank=True)
    exit_no_work = models.CharField(max_length=1000, blank=True)
    exit_declined = models.CharField(max_length=1000, blank=True)
    exit_failed = models.CharField(max_length=1000, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_wave")]

    def facts(self) -> dict[str, str]:
        return {f"Wave {self.number}": "closed" if self.closed else "open"}
