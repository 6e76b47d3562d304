"""Deleting a study. It leaves the site at once, and its rows follow in steps."""

from functools import cache, partial
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.db.models import ForeignKey, Model, QuerySet

from crowdsite.analysis import Plain
from crowdsite.simulator import Progress
from crowdsite.studies.log import many
from crowdsite.studies.log.ledger import locked, writing
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import FormPost, Job, Link, Study
from crowdsite.studies.models.study import new_token
from crowdsite.studies.workers import jobs, scrubbing

DISCARD = "discard"
"""The job that removes a study whose making was never finished."""


def delete(study: Study, by: User | None = None) -> Job:
    """Without its ledger no page finds it, and nothing more is written to it."""
    with locked(study) as ledger:
        FormPost.objects.filter(led_to__startswith=study.get_absolute_url()).delete()
        key = new_token()  # Participants' cookies then fit no study.
        Study.objects.filter(pk=study.pk).update(key=key, slug=hidden_slug(study))
        study.links.update(purpose=Link.Purpose.RETIRED)
        study.jobs.all().delete()  # Any that is under way stops at this.
        ledger.delete()
        job = jobs.order(None, scrubbing.DELETE, key=key, folder=study.key, user=by and by.pk)
    return jobs.hurry(job)


def hidden_slug(study: Study) -> str:
    """No study can be given one like it."""
    return f".{study.key}"


@jobs.work(scrubbing.DELETE, until_done=True)
def run_deletion(job: Job, progress: Progress) -> Plain:
    _remove_rows(job.arguments["key"], progress)
    with writing():
        jobs.finish(job, {})
        scrub = scrubbing.order(folder=job.arguments["folder"])
    jobs.hurry(scrub)
    return {}


@jobs.work(DISCARD, until_done=True)
def discard(job: Job, progress: Progress) -> Plain:
    _remove_rows(job.arguments["key"], progress)
    scrubbing.remove_folder(job.arguments["key"])
    Job.objects.filter(pk=job.pk).delete()
    return {}


def _remove_rows(key: str, progress: Progress) -> None:
    if (study := Study._base_manager.filter(key=key, ledger=None).first()) is None:
        return
    steps = Steps(None, progress)
    tables = [model._base_manager.filter(**{path: study}) for model, path in _tables()]
    counts = []
    for rows in tables:
        progress(0, 1)
        counts.append(rows.count())
    for rows, count in ((rows, count) for rows, count in zip(tables, counts, strict=True) if count):
        for field in _keys(rows.model):
            if field.related_model is rows.model:
                steps.over(rows.exclude(**{field.name: None}), partial(_unlink, field.name))
        pks = sorted(rows.order_by().values_list("pk", flat=True))
        steps.run(pks, partial(many.delete, rows.model), share=count / sum(counts))
    with writing():
        study.delete()


def _unlink(name: str, rows: QuerySet[Any]) -> None:
    rows.update(**{name: None})


@cache
def _tables() -> list[tuple[type[Model], str]]:
    """Each model that belongs to a study, with its lookup of it, before those that it refers to."""
    models = apps.get_models(include_auto_created=True)
    targets = {m: {key.related_model for key in _keys(m)} - {m} for m in models}
    paths: dict[Any, list[str]] = {Study: []}
    for model in TopologicalSorter[Any](targets).static_order():
        owners = [key for key in _keys(model) if key.related_model in paths]
        if owners:
            key = min(owners, key=lambda key: (key.null, len(paths[key.related_model])))
            paths[model] = [key.name, *paths[key.related_model]]
    return [(model, "__".join(path)) for model, path in reversed(paths.items()) if path]


def _keys(model: type[Model]) -> list["ForeignKey[Any, Any]"]:
    return [field for field in model._meta.fields if isinstance(field, ForeignKey)]
