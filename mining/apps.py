"""Registers mining as a kind of study."""

from importlib import import_module

from django.apps import AppConfig


class MiningConfig(AppConfig):
    name = "mining"

    def ready(self) -> None:
        for module in ("kind", "tasks"):
            import_module(f"{self.name}.{module}")
