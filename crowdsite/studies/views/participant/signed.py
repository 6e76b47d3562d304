"""The check at the door of a study that uses Prolific's secure link."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from crowdsite.studies.accounts import access
from crowdsite.studies.models import Link
from crowdsite.studies.participants import platforms, prolific_keys, secure_links
from crowdsite.studies.participants.platforms import Platform
from crowdsite.studies.views.participant import seats
from crowdsite.studies.views.participant.notices import notice
from crowdsite.studies.views.rendering import absolute

NOT_FROM_PROLIFIC = (Link.Purpose.PERSONAL, Link.Purpose.TEST)


def stopped(request: HttpRequest, link: Link) -> HttpResponse | None:
    """None if they may go on. Otherwise why not, or the same address with a pass."""
    study, query = link.study, request.GET.dict()
    is_secured = study.secure_link and study.platform == Platform.PROLIFIC
    if not is_secured or link.purpose in NOT_FROM_PROLIFIC or secure_links.has_pass(link, query):
        return None
    if _needs_no_token(request, link):
        return None
    try:
        signed = secure_links.verify(study, absolute(request, request.path), query)
    except prolific_keys.Unavailable:
        return notice(request, study, "link_unchecked", 503)
    except secure_links.NotSigned:
        return notice(request, study, "link_unsigned", 403)
    if signed.has_expired:
        identity = platforms.identify(study, signed.query)
        had = (study.participants.filter(number__gt=0), study.receipts.all())
        if not (identity and any(rows.filter(platform_id=identity.platform_id) for rows in had)):
            return notice(request, study, "link_unsigned", 403)
    return redirect(f"{request.path}?{urlencode(secure_links.with_pass(link, signed.query))}")


def _needs_no_token(request: HttpRequest, link: Link) -> bool:
    """This browser has entered with this id, or it is a researcher's, and gets a test run."""
    if (identity := platforms.identify(link.study, request.GET.dict())) is None:
        return False
    entered = (each.participant.platform_id for each in seats.browsers(request, link.study.key))
    if identity.platform_id in entered and not platforms.is_preview(link.study, identity):
        return True
    user = request.user
    return user.is_authenticated and access.studies_of(user).filter(pk=link.study_id).exists()
