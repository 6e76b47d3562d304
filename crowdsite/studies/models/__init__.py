"""What every kind of study stores."""

from crowdsite.studies.models.derived import Job, Milestone, StoredOffer, StoredResults
from crowdsite.studies.models.log import Answer, Lease, Ledger
from crowdsite.studies.models.people import Browser, Consent, Participant
from crowdsite.studies.models.study import Change, Link, Membership, Role, Study

__all__ = [
    "Answer",
    "Browser",
    "Change",
    "Consent",
    "Job",
    "Lease",
    "Ledger",
    "Link",
    "Membership",
    "Milestone",
    "Participant",
    "Role",
    "StoredOffer",
    "StoredResults",
    "Study",
]
