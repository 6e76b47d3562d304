"""A filtering study's settings, in plain words."""

from django import forms

from crowdsite.studies.kinds.settings_form import SettingsForm
from filtering.engine.strategies import DEFAULT_STRATEGY, STRATEGIES
from filtering.models import Setup


class SetupForm(SettingsForm):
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
        fields = ["sureness", "rejection_is_worse", "known_percent", "strategy"]
        widgets = {"sureness": forms.RadioSelect}
        labels = {
            "sureness": "How sure do you want to be?",
            "rejection_is_worse": "Wrongly rejecting an item is worse than wrongly keeping one",
            "known_percent": "Hidden checks, as a percentage of questions",
        }
        help_texts = {
            "rejection_is_worse": "Usual in a literature review, where you read what is kept.",
            "known_percent": "Questions whose answer you know. They show who is accurate.",
        }
