"""The forms that check criteria, known answers and settings, wherever those come from."""

from collections.abc import Mapping
from typing import Any

from django import forms

from crowdsite.files.lists import MAX_ITEMS
from crowdsite.studies.design.fields import ParagraphsField
from crowdsite.studies.kinds.design import SettingsForm
from crowdsite.studies.models import Study
from filtering.engine.design import MAX_CRITERIA
from filtering.engine.strategies import DEFAULT_STRATEGY, STRATEGIES
from filtering.engine.text.stop import CONFIDENCE, EVERY_ITEM
from filtering.models import Criterion, Setup, YesNo

PERCENTS = (80, 90, 95, 98)


class CriterionForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Criterion
        fields = ["text", "guidance", "wanted"]
        field_classes = {"guidance": ParagraphsField}
        widgets = {"guidance": forms.Textarea({"rows": 2})}
        labels = {"text": "Question", "wanted": "Keep items for which the answer is"}
        help_texts = {
            "text": "One yes-or-no question, such as “Is this dish vegetarian?”",
            "guidance": "Optional: what counts, and what does not.",
        }


class KnownForm(forms.Form):
    heading = ""

    answer = forms.ChoiceField(choices=[("", "Not known"), *YesNo.choices], required=False)
    practice = forms.BooleanField(label="Use it as practice", required=False, initial=False)
    explanation = ParagraphsField(
        label="Explanation, for practice", max_length=1000, required=False
    )


class ListedKnownForm(KnownForm):
    item = forms.IntegerField(min_value=1, max_value=MAX_ITEMS)
    criterion = forms.IntegerField(min_value=1, max_value=MAX_CRITERIA)
    answer = forms.ChoiceField(choices=YesNo.choices)


class ReadingForm(SettingsForm):
    """Of settings that say when the reading may stop."""

    def __init__(self, study: Study, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(study, data)
        percents = sorted({*PERCENTS, self.instance.find_percent} - {EVERY_ITEM})
        self.fields["find_percent"].widget.choices = [
            *((each, f"When {each}% are found") for each in percents),
            (EVERY_ITEM, "Never: every item is read"),
        ]


class SetupForm(ReadingForm):
    advanced = ("known_percent", "strategy")

    strategy = forms.ChoiceField(
        choices=[(name, name) for name in STRATEGIES],
        help_text=(
            f"{DEFAULT_STRATEGY} needs the fewest votes. The others are for comparison, "
            "and have fixed rules for how sure to be."
        ),
    )

    class Meta:
        model = Setup
        fields = [
            "sureness",
            "rejection_is_worse",
            "use_text",
            "find_percent",
            "known_percent",
            "strategy",
        ]
        widgets = {"sureness": forms.RadioSelect, "find_percent": forms.RadioSelect}
        labels = {
            "sureness": "How sure do you want to be?",
            "rejection_is_worse": "Wrongly rejecting an item is worse than wrongly keeping one",
            "use_text": "Learn from the items’ words",
            "find_percent": "When may the reading stop?",
            "known_percent": "Hidden checks, as a percentage of questions",
        }
        help_texts = {
            "rejection_is_worse": "Usual in a literature review, where you read what is kept.",
            "use_text": (
                "Likely items then come first, and unlikely ones take fewer votes. The words count "
                "only once the votes show that they help. Without this, every item is read."
            ),
            "find_percent": (
                f"Of the items that pass. A random sample must show it, with {CONFIDENCE:.0%} "
                "confidence, and the rest are then set aside, unread. A short list is read in full."
            ),
            "known_percent": "Questions whose answer you know. They show who is accurate.",
        }
