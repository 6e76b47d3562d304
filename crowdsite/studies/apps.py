"""The shared app's configuration."""

from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class StudiesConfig(AppConfig):
    name = "crowdsite.studies"

    def ready(self) -> None:
        autodiscover_modules("kind")  # First, since each kind gets a task.
        # They register tasks, jobs and topics of decisions.
        for module in (
            "tasks",
            "participants.people",
            "workers.scrubbing",
            "participants.erasure",
            "design.importing",
            "design.making",
            "results.forecasts",
        ):
            import_module(f"crowdsite.studies.{module}")
