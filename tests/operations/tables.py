"""Everything that the database holds, whatever models there are."""

from hashlib import sha256

from django.apps import apps

from crowdsite.studies.operations.backups import LEFT_OUT


def all_rows():
    return {
        model._meta.label_lower: [
            {name: bytes(v) if isinstance(v, memoryview) else v for name, v in row.items()}
            for row in model._base_manager.order_by("pk").values()
        ]
        for model in apps.get_models(include_auto_created=True)
        if not model._meta.label_lower.startswith(LEFT_OUT)
    }


def digests():
    """For comparing two sites. PostgreSQL does not keep the order of a JSON object's keys."""
    return {
        name: (len(rows), sha256(repr(_sorted(rows)).encode()).hexdigest())
        for name, rows in all_rows().items()
    }


def _sorted(value):
    if isinstance(value, dict):
        return sorted((key, _sorted(each)) for key, each in value.items())
    return list(map(_sorted, value)) if isinstance(value, list) else value
