"""Taking a study's links out of use."""

from django.db.models import Q

from crowdsite.studies.log.ledger import locked, log_change, rebuild_after
from crowdsite.studies.models import Browser, Link, Participant
from crowdsite.studies.models.study import new_token

Purpose = Link.Purpose
STANDING = (Purpose.OPEN, Purpose.TEST, Purpose.CONFIRM, Purpose.WAVE)
"""A study, or a wave, has one of each, so they are replaced and never removed."""


def renew(link: Link, by: str) -> None:
    """Give it a new address. A personal link still stands for the same participant."""
    study = link.study
    with rebuild_after(study) if link.revoked else locked(study):  # Its holder can vote again.
        renewed = Q(pk=link.pk)
        if link.purpose == Purpose.OPEN:
            renewed |= Q(purpose=Purpose.TEST)
        for each in study.links.filter(renewed):
            study.links.filter(pk=each.pk).update(token=new_token(), revoked=False)
            _retire(each)
        _shut_out_browsers(link)
        log_change(study, by, f"Replaced a link ({link.purpose}).")


def revoke(link: Link, by: str) -> None:
    with rebuild_after(link.study):  # The size of a team bears on when an item goes to review.
        if Participant.objects.filter(link=link).exists():
            Link.objects.filter(pk=link.pk).update(revoked=True)
            _shut_out_browsers(link)
        else:
            remove(link)
        log_change(link.study, by, f"Revoked a link ({link.purpose}).")


def remove(link: Link) -> None:
    link.delete()
    _retire(link)


def _retire(link: Link) -> None:
    if link.purpose in Link.ENTRANCES:
        Link.objects.create(study=link.study, purpose=Purpose.RETIRED, token=link.token)


def _shut_out_browsers(link: Link) -> None:
    """Whoever came by the old personal link loses their cookie, and keeps their withdrawal code."""
    for browser in Browser.objects.filter(
        Q(participant__link=link) | Q(participant__first__link=link)
    ):
        browser.token_hash = new_token()
        browser.save(update_fields=["token_hash"])
