"""Registers filtering as a kind of study."""

from importlib import import_module

from django.apps import AppConfig


class FilteringConfig(AppConfig):
    name = "filtering"

    def ready(self) -> None:
        import_module("filtering.kind")
