"""A study's life: changing, launching, pausing and closing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.studies import kinds
from crowdsite.studies.design.forms import EXITS, WordingForm
from crowdsite.studies.design.validation import validated
from crowdsite.studies.kinds.design import SettingsForm
from crowdsite.studies.log.ledger import (
    changing_design,
    close_or_reopen,
    locked,
    log_change,
    rewording,
    set_state,
)
from crowdsite.studies.models import Ledger, Participant, Study
from crowdsite.studies.participants import platforms

State = Study.State
Section = Callable[[Study, Plain | None], SettingsForm | WordingForm]
TEXTS = frozenset({"title", "instructions", "consent", *EXITS})
"""The settings that no result rests on."""
LONGEST_QUOTED = 60
LOCKED = "This is locked since the launch, as stored answers depend on it."


def obstacles(study: Study) -> list[str]:
    """What stands in the way of opening the study."""
    found = list(kinds.of(study).contents.obstacles(study))
    if study.platform in platforms.ID_PARAMETERS and not study.exit_finished:
        found.append(f"Under Recruit, paste {study.get_platform_display()}’s completion address.")
    if study.simulated:
        found.append("Its answers are simulated. Clone it to ask real people.")
    if study.budget is not None and Ledger.objects.get(study=study).spent >= study.budget:
        found.append("Raise the budget under Design: it is spent.")
    if study.ending == Study.Ending.COMPLETE:
        found.append("Nothing is left to ask. The study opens by itself when there is.")
    return found


def move(study: Study, state: State, by: str) -> None:
    with locked(study) as ledger:
        study.refresh_from_db(fields=["state", "ending"])
        if state == study.state and study.ending in ("", Study.Ending.BY_HAND):
            return
        if state == State.DRAFT or (state == State.PAUSED and study.state != State.OPEN):
            raise BadInput(f"A study that is {study.state} cannot become {state}.")
        if study.is_draft and state != State.OPEN:
            raise BadInput("A draft can only be launched or deleted.")
        if state == State.OPEN and (found := obstacles(study)):
            raise BadInput(" ".join(found))
        if study.is_draft:
            _end_test_runs(study)
        set_state(study, state, by, Study.Ending.BY_HAND if state == State.CLOSED else "")
        close_or_reopen(study, ledger)


def save_settings(study: Study, section: Section, values: Plain, by: str) -> None:
    """Change some of a section's settings. Its form checks them, as it does in a study file."""
    with locked(study):
        study = Study.objects.get(pk=study.pk)
        form = validated(partial(section, study), values, "The settings")
        if any(form.fields[n].disabled and form.cleaned_data[n] != values[n] for n in values):
            raise BadInput(LOCKED)
        if form.has_changed():
            is_wording = isinstance(form, WordingForm) or TEXTS.issuperset(form.changed_data)
            with (rewording if is_wording else changing_design)(study):
                form.store()
                for name in form.changed_data:
                    log_change(study, by, _describe(form, name))
                if study.is_draft:
                    _end_test_runs(study)


@contextmanager
def redrafting(study: Study) -> Iterator[None]:
    """Make a change that only a draft allows."""
    with changing_design(study):
        if not study.is_draft:
            raise BadInput(LOCKED)
        _end_test_runs(study)
        study.offers.all().delete()
        yield


def _end_test_runs(study: Study) -> None:
    """Their questions may be about things that have changed."""
    study.participants.filter(cohort=Participant.Cohort.TEST).delete()


def _describe(form: SettingsForm | WordingForm, name: str) -> str:
    old, new = form[name].initial, form.cleaned_data[name]
    text = f"Changed “{form[name].label}”"
    if name in EXITS or max(len(str(old)), len(str(new))) > LONGEST_QUOTED:
        return f"{text}."
    old, new = ("nothing" if value in (None, "") else value for value in (old, new))
    return f"{text} from {old} to {new}."
