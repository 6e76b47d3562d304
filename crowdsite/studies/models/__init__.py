"""What every kind of study stores."""

from crowdsite.studies.models.decisions import Change, Decision, FormPost
from crowdsite.studies.models.derived import Job, Milestone, StoredOffer, StoredResults
from crowdsite.studies.models.log import Answer, Lease, Ledger
from crowdsite.studies.models.people import Browser, Consent, Participant, Receipt, TurnedAway
from crowdsite.studies.models.study import Link, Membership, Role, Study, Wave
from crowdsite.studies.models.tokens import ApiToken
