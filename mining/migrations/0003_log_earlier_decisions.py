"""Carry a database of version 1 over: its term decisions, confirmations and locked wording."""

from typing import Any

from django.db import migrations

GERMAN = {
    "rule": "Angenommen, ich {condition}: Ich {outcome}",
    "ask_condition": "Ich {condition}: wie oft?",
    "ask_outcome": "Angenommen, ich {condition}. Ich {outcome}: wie oft?",
}


def keep_wording(apps: Any, schema_editor: Any) -> None:
    """A launched study's questions are locked, also against a better standard wording."""
    studies = apps.get_model("studies", "Study").objects.filter(kind="mining", language="de")
    for study in studies.exclude(state="draft"):
        study.wording = {**GERMAN, **study.wording}
        study.save(update_fields=["wording"])


def end_confirmations(apps: Any, schema_editor: Any) -> None:
    for each in apps.get_model("mining", "Confirmation").objects.all():
        study = each.study
        people = study.participants.filter(cohort="confirm")
        finished = people.filter(exit__in=("finished", "no_work")).count()
        if each.ended or finished >= study.links.get(purpose="confirm").places:
            counted = people.filter(
                left_out=False, answers__purpose="confirm", answers__undone=False
            )
            each.ended, each.last_answer = True, study.ledger.head
            each.people = counted.distinct().count()
            each.save()


def log_decisions(apps: Any, schema_editor: Any) -> None:
    """Each term kept its last decision, as its fields before it."""
    Term, Decision = apps.get_model("mining", "Term"), apps.get_model("studies", "Decision")
    Term.objects.filter(study__state="draft").update(origin={})
    for study in set(Term.objects.exclude(origin={}).values_list("study", flat=True)):
        terms = Term.objects.filter(study=study).in_bulk()
        decided = sorted((t for t in terms.values() if t.origin), key=lambda t: (t.decided, t.pk))
        origins: dict[int, dict[str, Any]] = {}
        for term in decided:
            steps, target = [_become(term)], terms.get(term.merged_into_id)
            before = {name: term.origin[name] for name in ("text", "status", "merged_into")}
            origins.setdefault(term.pk, before)
            text = f"{term.status.capitalize()} “{term.text}”."
            if target:
                text = f"Counted “{term.text}” as “{target.text}”."
            if target and term.origin.get("made") and target.pk not in origins:
                Term.objects.filter(pk=target.pk).update(reworded_from=term)
                origins[target.pk] = {
                    "text": target.text,
                    "status": "merged",
                    "merged_into": term.pk,
                }
                steps = [{"do": "merge", "term": term.pk, "into": target.pk}]
                if target.role != term.role:
                    steps.append({"do": "role", "term": target.pk, "role": target.role})
                if target.status != "approved" and not target.origin:
                    steps.append(_become(target))
            about = "".join(f"[{each.pk}]" for each in (term, target) if each)
            Decision.objects.create(
                study_id=study, topic="terms", subject=term.pk, value=steps, text=text, about=about
            )
        for pk, origin in origins.items():
            if _leads_nowhere(pk, origins, terms):
                origin |= {"status": "waiting", "merged_into": None}
            origin |= {"role": terms[pk].role, "starting": terms[pk].starting}
            Term.objects.filter(pk=pk).update(origin=origin)


def _become(term: Any) -> dict[str, Any]:
    state = {"text": term.text, "status": term.status, "into": term.merged_into_id}
    return {"do": "become", "term": term.pk, **state}


def _leads_nowhere(start: int, origins: dict[int, Any], terms: dict[int, Any]) -> bool:
    """To a term that has been erased, or round to itself."""
    pk, seen = start, set[int]()
    while pk is not None and pk not in seen:
        if pk not in terms:
            return len(seen) == 1
        seen.add(pk)
        pk = origins[pk]["merged_into"] if pk in origins else terms[pk].merged_into_id
    return pk == start


class Migration(migrations.Migration):
    dependencies = [
        ("mining", "0002_people_and_decisions"),
        ("studies", "0003_count_pay_and_progress"),
    ]
    run_before = [("studies", "0004_field_names")]
    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (keep_wording, end_confirmations, log_decisions)
    ]
