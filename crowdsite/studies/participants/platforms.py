"""How recruiting platforms send people in, and how they want them back."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from crowdsite.studies.models import Participant, Study

Platform = Study.Platform

ID_PARAMETERS = {
    Platform.PROLIFIC: "PROLIFIC_PID",
    Platform.CONNECT: "participantId",
    Platform.SONA: "id",
}
RECOGNISED_ANYWHERE = (Platform.PROLIFIC, Platform.CONNECT)
SUBMISSION_PARAMETERS = {Platform.PROLIFIC: "SESSION_ID", Platform.CONNECT: "assignmentId"}
REAL_SUBMISSION = re.compile(r"[0-9a-f]{24}")
MOCK_SUBMISSION = re.compile(r"0[0-9a-z]{9,12}")
"""Prolific's SESSION_ID for a participant, and in a preview."""
ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
SONA_ID = re.compile(r"[0-9]{2,7}")
PLACEHOLDER = re.compile(
    r"prolific_pid|(participant|session|assignment)_?id|null|none|undefined|x+", re.IGNORECASE
)
"""What is left of an id that was never filled in, once a browser or a person has tidied it."""
SONA_SLOT = re.compile(r"(?<=survey_code=)X+", re.IGNORECASE)
CODE = re.compile(r"[\w-]{1,64}")
COMPLETION_CODE = re.compile(r"[?&]cc=([\w-]+)")


class Identity(NamedTuple):
    route: str
    platform_id: str = ""
    submission: str = ""
    """The platform's id for this attempt of theirs."""


class Exit(NamedTuple):
    address: str = ""
    code: str = ""


def identify(study: Study, query: Mapping[str, str]) -> Identity | None:
    """Who an open link's parameters say this is. None where an id is needed and is not usable."""
    if study.platform == Platform.TEAM:
        return None
    given = {name.casefold(): value.strip() for name, value in query.items()}
    names = {platform: ID_PARAMETERS[platform] for platform in RECOGNISED_ANYWHERE}
    if study.platform != Platform.OPEN:
        names = {Platform(study.platform): id_parameter(study)}
    for platform, name in names.items():
        if (value := given.get(name.casefold())) is not None:
            if not _is_usable(value, SONA_ID if platform == Platform.SONA else ID):
                return None
            parameter = SUBMISSION_PARAMETERS.get(platform)
            submission = given.get(parameter.casefold(), "") if parameter else ""
            return Identity(platform, value, submission if _is_usable(submission, ID) else "")
    return Identity(Platform.OPEN) if study.platform == Platform.OPEN else None


def _is_usable(value: str, shape: re.Pattern[str]) -> bool:
    return bool(shape.fullmatch(value)) and not PLACEHOLDER.fullmatch(value)


def is_preview(study: Study, identity: Identity) -> bool:
    """Whether a platform sent the researcher. Before launch it should send nobody else."""
    if identity.route == Platform.PROLIFIC and REAL_SUBMISSION.fullmatch(identity.submission):
        return False
    is_mock = identity.route == Platform.PROLIFIC and MOCK_SUBMISSION.fullmatch(identity.submission)
    return bool(is_mock or (study.is_draft and identity.platform_id))


def id_parameter(study: Study) -> str:
    return study.id_parameter or ID_PARAMETERS[Platform(study.platform)]


def id_names(study: Study) -> set[str]:
    """In lower case, the parameters that could say who someone is."""
    names = [*map(ID_PARAMETERS.__getitem__, RECOGNISED_ANYWHERE), *SUBMISSION_PARAMETERS.values()]
    own = [id_parameter(study)] if study.platform in ID_PARAMETERS else []
    return {name.lower() for name in names + own}


def entry_address(study: Study, link: str) -> str:
    """What the researcher pastes into the platform. Connect adds its parameters by itself."""
    if study.platform == Platform.PROLIFIC:
        return (
            f"{link}?{id_parameter(study)}={{{{%PROLIFIC_PID%}}}}"
            "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
        )
    if study.platform == Platform.SONA:
        return f"{link}?{id_parameter(study)}=%SURVEY_CODE%"
    return link


def exit_for(study: Study, identity: Identity, how: str, *, is_test: bool = False) -> Exit:
    """Only running out of work may borrow the exit for finishing: that exit means pay."""
    paying = {
        Participant.Exit.FINISHED.value: study.exit_finished,
        Participant.Exit.NO_WORK.value: study.exit_no_work or study.exit_finished,
    }
    unpaid = {
        "declined": study.exit_declined,
        Participant.Exit.FAILED.value: study.exit_failed,
        Participant.Exit.INELIGIBLE.value: study.exit_ineligible,
        Participant.Exit.QUOTA.value: study.exit_quota,
    }
    setting = {**paying, **unpaid}.get(how, "")
    if not setting or identity.route == Platform.TEAM:
        return Exit()
    if how in unpaid and identity.platform_id and pays(setting, paying.values()):
        return Exit()
    if CODE.fullmatch(setting):
        return Exit(code=setting)
    if identity.route == Platform.SONA:
        return Exit(SONA_SLOT.sub(identity.platform_id, setting))
    if SONA_SLOT.search(setting):
        # With no SONA id nobody can be credited, so its secret token stays out of the page.
        return Exit(code=setting.partition("?")[0] + "?…" if is_test else "")
    return Exit(setting)


def pays(exit_setting: str, paying: Iterable[str | None]) -> bool:
    """Whether it is one of these exits, as an address or as the completion code within one."""

    def code(setting: str) -> str:
        return (found[1] if (found := COMPLETION_CODE.search(setting)) else setting).casefold()

    return code(exit_setting) in {code(each) for each in paying if each}
