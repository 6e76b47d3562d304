"""The tabs of a study's pages."""

from crowdsite.studies import kinds
from crowdsite.studies.kinds.results import Tab
from crowdsite.studies.models import Role, Study


def main_tabs(study: Study) -> list[Tab]:
    findings, design = Tab("Findings", "findings"), Tab("Design", "design")
    recruit = Tab("Recruit", "recruit", Role.EDITOR)
    if study.is_draft:
        work = [design, Tab("Rehearse", "rehearse"), recruit, findings]
    else:
        work = [findings, Tab("Pictures", "pictures"), Tab("Forecast", "forecast")]
        work += [*kinds.of(study).pages.TABS, design, recruit, Tab("Participants", "participants")]
    return [
        *work,
        Tab("Export", "exports"),
        Tab("Team", "team"),
    ]


def design_tabs(study: Study) -> list[Tab]:
    return [
        Tab("Overview", "design"),
        Tab("Basics", "basics"),
        *kinds.of(study).pages.DESIGN_TABS,
        Tab("Settings", "settings"),
        Tab("Consent", "consent"),
        Tab("Wording", "wording"),
    ]
