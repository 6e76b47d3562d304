"""A filtering study's settings, criteria, items and votes."""

from django.conf import settings
from django.db import models
from django.db.models import Count, Q
from django.urls import reverse
from django.utils.text import Truncator

from crowdsite.files.items import MAX_ID, MAX_LINK, MAX_TEXT, MAX_TITLE
from crowdsite.files.references.citation import Reference
from crowdsite.studies.models import Answer, Participant, Study
from crowdsite.studies.models.study import between
from filtering.engine.strategies import DEFAULT_STRATEGY
from filtering.engine.text.reading import FIND_PERCENT, LOWEST_PERCENT
from filtering.engine.text.stop import EVERY_ITEM

MAX_REASON = 500
MAX_DESCRIPTION = 300
REVIEW = "review"
"""The kind of study in which a team screens, in place of a crowd."""
MAX_LABEL, MAX_NOTE, MAX_PILOT = 100, 2000, 200


def usual_reasons() -> list[str]:
    wrong = ("population", "intervention", "comparator", "outcome", "study design")
    return [*(f"Wrong {each}" for each in wrong), "Not primary research"]


def default_strategy() -> str:
    return DEFAULT_STRATEGY


class YesNo(models.TextChoices):
    YES = "yes"
    NO = "no"


class Setup(models.Model):
    class Sureness(models.TextChoices):
        QUICK = "quick", "Quick: the fewest votes, and a few more mistakes"
        STANDARD = "standard", "Standard: a good balance for most studies"
        CAREFUL = "careful", "Careful: more votes, and the fewest mistakes"

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="filtering")
    strategy = models.CharField(max_length=20, default=default_strategy)
    sureness = models.CharField(max_length=10, choices=Sureness, default=Sureness.STANDARD)
    rejection_is_worse = models.BooleanField(default=False)
    use_text = models.BooleanField(default=True)
    find_percent = models.PositiveSmallIntegerField(
        default=FIND_PERCENT, validators=between(LOWEST_PERCENT, EVERY_ITEM)
    )
    known_percent = models.PositiveSmallIntegerField(default=5, validators=between(0, 50))
    # Only a review has these. See `filtering.engine.team.screening.TeamDesign`.
    checked_percent = models.PositiveSmallIntegerField(default=100, validators=between(0, 100))
    full_text_people = models.PositiveSmallIntegerField(default=2, validators=between(1, 2))
    pilot = models.PositiveSmallIntegerField(default=0, validators=between(0, MAX_PILOT))
    reasons = models.JSONField(default=usual_reasons, blank=True)
    words_for = models.JSONField(default=list, blank=True)
    words_against = models.JSONField(default=list, blank=True)
    # Items with a higher number belong to an import that has not finished.
    items = models.PositiveIntegerField(default=0)
    # How many there were, each time that more were added after the first vote.
    batches = models.JSONField(default=list)
    # The names of the researcher's own columns, in order.
    columns = models.JSONField(default=list)


class Criterion(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="all_criteria", db_index=False)
    # From 1. A criterion that replaces another takes its number, and gets the next version.
    number = models.PositiveSmallIntegerField()
    version = models.PositiveSmallIntegerField(default=1)
    retired = models.BooleanField(default=False)
    text = models.CharField(max_length=300)
    guidance = models.TextField(max_length=2000, blank=True)
    wanted = models.CharField(max_length=3, choices=YesNo, default=YesNo.YES)
    # For each part that it took over unchanged, the id of the version that brought that part:
    # "text", "guidance", "wanted" or "known". A decision on a part holds for all that share it.
    inherited = models.JSONField(default=dict)
    # Whether its yes is the no of the version that brought its known answers.
    is_turned = models.BooleanField(default=False)

    class Meta:
        ordering = ["number", "version"]
        constraints = [
            models.UniqueConstraint(
                fields=["study", "number"], condition=Q(retired=False), name="one_criterion"
            )
        ]
        indexes = [models.Index(fields=["study", "number"], name="criterion_number")]

    def __str__(self) -> str:
        return self.text

    def source_of(self, part: str) -> int:
        return int(self.inherited.get(part, self.pk))


class Search(models.Model):
    """One imported list: what a source gave on a day."""

    class Kind(models.TextChoices):
        DATABASE = "database", "A database"
        REGISTER = "register", "A register of studies"
        OTHER = "other", "Another method, such as citations or websites"

    study = models.ForeignKey(Study, models.CASCADE, related_name="all_searches")
    name = models.CharField(max_length=200)
    source = models.CharField(max_length=200)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.DATABASE)
    date = models.DateField(null=True, blank=True)
    # 0 for the review's first searches, and from 1 for each time that they are brought up to date.
    update = models.PositiveSmallIntegerField(default=0)
    # Rows that are counted but not stored: unusable ones, and duplicates that version 1 dropped.
    unusable = models.PositiveIntegerField(default=0)
    dropped = models.PositiveIntegerField(default=0)
    is_finished = models.BooleanField(default=True)

    class Meta:
        ordering = ["update", "pk"]

    def __str__(self) -> str:
        return self.name

    def facts(self) -> dict[str, object]:
        return {"Search": self.name, "Records": self.size()}

    def size(self) -> int:
        """Counted in the study's index, which spares reading every abstract."""
        standing = Item.objects.filter(study=self.study_id, discarded=False)
        return standing.aggregate(n=Count("number", filter=Q(search=self)))["n"]  # type: ignore[no-any-return]


class Item(models.Model):
    """A record of a search, or an item given by hand. It is screened unless it is withdrawn."""

    class Override(models.TextChoices):
        KEPT = "kept"
        REJECTED = "rejected"

    study = models.ForeignKey(Study, models.CASCADE, related_name="all_items", db_index=False)
    # From 1, with no gaps.
    number = models.PositiveIntegerField()
    own_id = models.CharField(max_length=MAX_ID, blank=True)
    title = models.CharField(max_length=MAX_TITLE, blank=True)
    fingerprint = models.CharField(max_length=64)
    override = models.CharField(max_length=10, choices=Override, blank=True)
    override_reason = models.CharField(max_length=MAX_REASON, blank=True)
    # Whether it is never to be set aside unread.
    must_read = models.BooleanField(default=False)
    image = models.CharField(max_length=32, blank=True)
    image_description = models.CharField(max_length=MAX_DESCRIPTION, blank=True)
    link = models.CharField(max_length=MAX_LINK, blank=True)
    text = models.TextField(max_length=MAX_TEXT, blank=True)
    # What else participants see, as pairs of name and value.
    fields = models.JSONField(default=list, blank=True)
    # The row or the RIS record as it was imported, for exports.
    columns = models.JSONField(default=dict)
    ris = models.JSONField(null=True)
    reference = models.JSONField(default=dict)
    search = models.ForeignKey(Search, models.SET_NULL, null=True, related_name="records")
    # The item that it was merged into, which may have been merged into another since.
    duplicate_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="duplicates")
    # Why a researcher took it out before the screening.
    removed = models.CharField(max_length=MAX_REASON, blank=True)
    # Its search was deleted or corrected. It counts nowhere, and stays for its number's sake.
    discarded = models.BooleanField(default=False)
    # The id of the duplicate whose text it shows, if it came with none. That row may be gone.
    text_lender = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_item")]
        indexes = [
            models.Index(
                fields=["study", "override"], name="item_override", condition=~Q(override="")
            ),
            models.Index(
                fields=["study", "number"], name="item_must_read", condition=Q(must_read=True)
            ),
            # Counting then reads no abstract.
            models.Index(
                fields=["study", "number", "duplicate_of", "discarded", "removed", "search"],
                name="item_standing",
            ),
        ]

    def __str__(self) -> str:
        return self.title or Truncator(self.text).chars(120) or f"Item {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("filtering:item", args=[self.study.slug, self.number])

    def facts(self) -> dict[str, str]:
        decision = f"{self.override}: {self.override_reason}" if self.override else "none"
        return {"The researchers’ decision": decision}

    @property
    def citation(self) -> Reference:
        return Reference.of_json(self.reference)

    @property
    def is_withdrawn(self) -> bool:
        return bool(self.duplicate_of_id or self.removed or self.discarded)


class DoubtfulPair(models.Model):
    """Two records that may be one paper. It is settled once they are merged, or kept apart."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="doubtful_pairs")
    first = models.ForeignKey(Item, models.CASCADE, related_name="+")
    second = models.ForeignKey(Item, models.CASCADE, related_name="+")
    are_different = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.first} or {self.second}"


class ItemTerms(models.Model):
    """An item's words as the engine takes them. A change to `terms_of` must empty this table."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="terms")
    packed = models.BinaryField()

    def __str__(self) -> str:
        return f"Terms of {self.item}"


class Known(models.Model):
    """The right answer to one question, as the researcher knows it."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="known")
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="known")
    answer = models.CharField(max_length=3, choices=YesNo)
    practice = models.BooleanField(default=False)
    explanation = models.TextField(max_length=1000, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "criterion"], name="one_known")]


class Vote(models.Model):
    answer = models.OneToOneField(Answer, models.CASCADE, primary_key=True)
    item = models.ForeignKey(Item, models.CASCADE, related_name="votes")
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="votes")
    # From -3 (no, totally sure) to 3 (yes, totally sure), whichever answer is wanted.
    value = models.SmallIntegerField()
    option = models.TextField()


class Reviewer(models.Model):
    """A member of a review's team, as one who gives answers. Their votes outlast their account."""

    participant = models.OneToOneField(Participant, models.CASCADE, primary_key=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    name = models.CharField(max_length=150)


class Judgement(models.Model):
    """What one answer in a review says. A later one takes its place, and both stay in the log."""

    answer = models.OneToOneField(Answer, models.CASCADE, primary_key=True)
    item = models.ForeignKey(Item, models.CASCADE, related_name="judgements")
    # See `Stage`, `Choice` and `Ballot` in `filtering.engine.team.tally`.
    stage = models.PositiveSmallIntegerField()
    choice = models.CharField(max_length=20)
    reason = models.CharField(max_length=MAX_LABEL, blank=True)
    settles = models.BooleanField()
    note = models.TextField(max_length=MAX_NOTE, blank=True)
    tags = models.JSONField(default=list)
    # Included reports that have the same name are of one study.
    study_name = models.CharField(max_length=MAX_LABEL, blank=True)


class Audit(models.Model):
    """A random sample of decided items, and a researcher's blind judgements of them."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="audits")
    drawn = models.DateTimeField(auto_now_add=True)
    # The decisions that it was drawn from: their numbers, and a hash that tells if they changed.
    kept = models.PositiveIntegerField()
    rejected = models.PositiveIntegerField()
    unread = models.PositiveIntegerField(default=0)
    fingerprint = models.CharField(max_length=64)
    # Item numbers in the order of judging, and those of them that had been kept or set aside.
    sample = models.JSONField()
    sample_kept = models.JSONField()
    sample_unread = models.JSONField(default=list)
    # For the first so many, whether the item truly meets every criterion.
    judgements = models.JSONField(default=list)
    ended = models.BooleanField(default=False)
    # Each criterion's version and wanted answer at the draw. None in a database of version 1.
    criteria = models.JSONField(null=True)

    class Meta:
        ordering = ["pk"]


def criteria_of(study: Study) -> models.QuerySet[Criterion]:
    return study.all_criteria.filter(retired=False)


def sharing(study: Study, part: str, source: int) -> list[Criterion]:
    """The versions that have this part from this source."""
    return [each for each in study.all_criteria.all() if each.source_of(part) == source]


def searches_of(study: Study) -> models.QuerySet[Search]:
    return study.all_searches.filter(is_finished=True)


def numbered(study: Study) -> models.QuerySet[Item]:
    """An item for each number, the withdrawn ones too."""
    return study.all_items.filter(number__lte=study.filtering.items).order_by("number")


def records_of(study: Study) -> models.QuerySet[Item]:
    """All that the searches found, with duplicates and what was removed."""
    return numbered(study).filter(discarded=False)


def items_of(study: Study) -> models.QuerySet[Item]:
    """Those that are screened."""
    return records_of(study).filter(duplicate_of=None, removed="")


def known_in(study: Study) -> models.QuerySet[Known]:
    known = Known.objects.filter(criterion__study=study, criterion__retired=False)
    return known.filter(item__duplicate_of=None, item__removed="", item__discarded=False).order_by(
        "pk"
    )
