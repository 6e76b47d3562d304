"""The page on which a participant withdraws their answers."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.csrf import csrf_exempt

from crowdsite.server import rates
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Browser, Receipt, Study
from crowdsite.studies.participants import enrolment, erasure
from crowdsite.studies.views.participant.notices import notice, participants_page
from crowdsite.studies.workers import scrubbing


@csrf_exempt  # The code is the secret, and withdrawing must work without cookies.
@participants_page
def withdraw(request: HttpRequest, key: str) -> HttpResponse:
    """Two deliberate steps: the code, and then a confirmation."""
    study = get_object_or_404(Study, key=key)
    code = request.POST.get("code", "")[:100]
    if code and not rates.WITHDRAWALS.allows(rates.address(request)):
        return notice(request, study, "busy", 429)
    found = enrolment.find_by_code(study, code) if code else None
    if isinstance(found, Browser) and "sure" in request.POST:
        erasure.withdraw(found, keep_record="record_too" not in request.POST)
        found = enrolment.find_by_code(study, code)
    if isinstance(found, Receipt) and found.is_personal and "record_too" in request.POST:
        erasure.erase_record(found, by="")
        found.refresh_from_db()
    context = {"study": study, "words": words_of(study), "code": code}
    return render(request, "participants/withdraw.html", context | _state(found))


def _state(found: Browser | Receipt | None) -> dict[str, object]:
    if found is None:
        return {}
    record: Receipt | None = None
    if isinstance(found, Receipt):
        record, is_done = found, True
    elif erasure.is_under_way(found.participant, found):
        return {"is_known": True, "is_done": True, "lingers": True}
    elif found.vouched:
        record, is_done = erasure.receipt_for(found.participant, found), False
    else:
        is_done = not ((found.first or found).replied or erasure.withdrawable(found).exists())
    return {
        "is_known": True,
        "is_done": is_done,
        "is_partial": record is None,
        "record": record if record and record.is_personal else None,
        "lingers": is_done and scrubbing.is_unfinished(),
    }
