"""How recruiting platforms send people in, and how they want them back."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from crowdsite.studies.models import Participant, Study

Platform = Study.Platform

ID_PARAMETERS = {
    Platform.PROLIFIC: "PROLIFIC_PID",
    Platform.CONNECT: "participantId",
    Platform.SONA: "id",
}
RECOGNISED_ANYWHERE = (Platform.PROLIFIC, Platform.CONNECT)
ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
SONA_ID = re.compile(r"[0-9]{2,7}")
PLACEHOLDER = re.compile(r"prolific_pid|participant_?id|null|none|undefined|x+", re.IGNORECASE)
"""What is left of an id that was never filled in, once a browser or a person has tidied it."""
SONA_SLOT = re.compile(r"(?<=survey_code=)X+", re.IGNORECASE)
CODE = re.compile(r"[\w-]{1,64}")


class Identity(NamedTuple):
    route: str
    platform_id: str = ""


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
            usable = (SONA_ID if platform == Platform.SONA else ID).fullmatch(value)
            return (
                Identity(platform, value) if usable and not PLACEHOLDER.fullmatch(value) else None
            )
    return Identity(Platform.OPEN) if study.platform == Platform.OPEN else None


def id_parameter(study: Study) -> str:
    return study.id_parameter or ID_PARAMETERS[Platform(study.platform)]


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


def exit_for(study: Study, identity: Identity, how: str) -> Exit:
    """Only running out of work may borrow the exit for finishing: that exit means pay."""
    setting = {
        Participant.Exit.FINISHED: study.exit_finished,
        Participant.Exit.NO_WORK: study.exit_no_work or study.exit_finished,
        Participant.Exit.FAILED: study.exit_failed,
        "declined": study.exit_declined,
    }[how]
    if not setting or identity.route == Platform.TEAM:
        return Exit()
    if CODE.fullmatch(setting):
        return Exit(code=setting)
    if identity.route == Platform.SONA:
        return Exit(SONA_SLOT.sub(identity.platform_id, setting))
    return Exit() if SONA_SLOT.search(setting) else Exit(setting)
