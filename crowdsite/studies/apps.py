"""The shared app's configuration."""

from importlib import import_module

from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = "crowdsite.studies"

    def ready(self) -> None:
        # They register tasks, jobs and topics of decisions.
        for module in (
            "tasks",
            "participants.people",
            "workers.scrubbing",
            "design.importing",
            "results.forecasts",
        ):
            import_module(f"crowdsite.studies.{module}")
