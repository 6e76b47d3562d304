"""Taking a study's links out of use."""

from crowdsite.studies.ledger import locked, log_change, revising
from crowdsite.studies.models import Browser, Link, Participant
from crowdsite.studies.models.study import new_token

Purpose = Link.Purpose
STANDING = (Purpose.OPEN, Purpose.TEST, Purpose.CONFIRM)
"""A study has one of each, so they are replaced and never removed."""


def renew(link: Link, by: str) -> None:
    """Give it a new address. A personal link still stands for the same participant."""
    study = link.study
    with locked(study):
        study.links.filter(pk=link.pk).update(token=new_token(), revoked=False)
        if link.purpose == Purpose.OPEN:
            study.links.filter(purpose=Purpose.TEST).update(token=new_token())
        _shut_out_browsers(link)
        log_change(study, by, f"Replaced a link ({link.purpose}).")


def revoke(link: Link, by: str) -> None:
    with revising(link.study):  # The size of a team bears on when an item goes to review.
        if Participant.objects.filter(link=link).exists():
            Link.objects.filter(pk=link.pk).update(revoked=True)
            _shut_out_browsers(link)
        else:
            link.delete()
        log_change(link.study, by, f"Revoked a link ({link.purpose}).")


def _shut_out_browsers(link: Link) -> None:
    """Whoever came by the old personal link loses their cookie, and keeps their withdrawal code."""
    for browser in Browser.objects.filter(participant__link=link):
        browser.token_hash = new_token()
        browser.save(update_fields=["token_hash"])
