"""What tasks write: offers, results, their history, and long jobs."""

from django.db import models

from crowdsite import analysis
from crowdsite.studies.models.study import Study


class StoredOffer(models.Model):
    """A question that the engine wants answered. See `crowdsite.engine.asking.Offer`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="offers", db_index=False)
    question = models.CharField(max_length=100)
    rank = models.BigIntegerField()
    quota = models.IntegerField()
    weight = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "question"], name="one_offer")]
        indexes = [models.Index(fields=["study", "rank"], name="offer_rank")]


class StoredResults(models.Model):
    """See `crowdsite.analysis.Results`."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="results")
    summary = models.JSONField()
    people = models.JSONField()
    columns = models.BinaryField()

    @classmethod
    def of_this_engine(cls) -> models.QuerySet["StoredResults"]:
        """Another version's results are never shown. The sweep has them made again."""
        return cls.objects.filter(study__ledger__engine=analysis.ENGINE_VERSION)


class Milestone(models.Model):
    """The results' summary as it stood after so many answers."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="milestones")
    answers = models.PositiveBigIntegerField()
    summary = models.JSONField()


class Job(models.Model):
    """Long work that a task does while a page shows its progress."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="jobs")
    name = models.CharField(max_length=40)
    arguments = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    heartbeat = models.DateTimeField(auto_now_add=True)
    progress = models.FloatField(default=0)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)

    @property
    def is_over(self) -> bool:
        return self.state in (self.State.DONE, self.State.FAILED)
