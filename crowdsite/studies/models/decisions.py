"""What researchers do: their decisions, the history of a study, and the forms that they send."""

from typing import Any

from django.db import models

from crowdsite.studies.models.study import Study


class Decision(models.Model):
    """One entry in the researchers' ordered log. See `crowdsite.studies.log.decision_log`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="decisions", db_index=False)
    topic = models.CharField(max_length=20)
    subject = models.CharField(max_length=100, blank=True)
    value: Any = models.JSONField(null=True)
    before: Any = models.JSONField(null=True)
    undone = models.BooleanField(default=False)
    text = models.TextField()
    # As in `Change`.
    mentions = models.TextField(blank=True, db_column="about")

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["study", "topic", "subject"], name="decision_subject")]

    def on_same_subject(self) -> models.QuerySet["Decision"]:
        return Decision.objects.filter(study=self.study_id, topic=self.topic, subject=self.subject)

    def facts(self) -> dict[str, str]:
        latest = self.on_same_subject().filter(undone=False).last()
        return {"Latest decision on this": latest.text if latest else "none"}


class Change(models.Model):
    """One line in a study's history."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="changes")
    at = models.DateTimeField(auto_now_add=True)
    by = models.CharField(max_length=150, blank=True)
    text = models.TextField()
    # Tags such as "[term 12]", so that erasure can find the lines that quote a person.
    mentions = models.TextField(blank=True, db_column="about")
    decision = models.OneToOneField(Decision, models.SET_NULL, null=True)


class FormPost(models.Model):
    """A researcher's form that has been acted on, so that a repeat of it is not."""

    digest = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(auto_now_add=True, db_index=True)
    # The path of the page that followed. Empty while the form is being acted on.
    led_to = models.TextField(blank=True)
