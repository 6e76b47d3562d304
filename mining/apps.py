"""Registers mining as a kind of study."""

from importlib import import_module

from django.apps import AppConfig


class MiningConfig(AppConfig):
    name = "mining"

    def ready(self) -> None:
        import_module("mining.kind")
        import_module("mining.results.trials")  # It registers a job.
