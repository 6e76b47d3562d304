"""The forms that check criteria and known answers, wherever those come from."""

from django import forms

from crowdsite.files.lists import MAX_ITEMS
from crowdsite.studies.design.fields import ParagraphsField
from filtering.engine.design import MAX_CRITERIA
from filtering.models import Criterion, YesNo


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
