"""A review's settings. Its lists are a crowd's. See `kinds.design.Contents`."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from crowdsite.phrasing import counted
from crowdsite.studies.design.fields import LinesField
from crowdsite.studies.models import Role, Study
from filtering.design import contents, duplicates
from filtering.design.forms import ReadingForm, SetupForm
from filtering.models import MAX_LABEL, Judgement, Setup

LISTS: Sequence[str] = ("criteria", "searches", "items")
MAX_REASONS, MAX_WORDS = 20, 200
CHECKED_PERCENTS = (10, 20, 50)
read, write, copier = contents.read, contents.write, contents.copier
obstacles, forgetting = contents.obstacles, contents.forgetting


class ReviewForm(ReadingForm):
    reasons = LinesField(
        max_lines=MAX_REASONS,
        max_line=MAX_LABEL,
        rows=8,
        label="Reasons for excluding, in order",
        help_text="One to a line. Where several apply, the first on the list is to be given.",
    )
    words_for = LinesField(
        max_lines=MAX_WORDS,
        max_line=MAX_LABEL,
        label="Highlight as speaking for a record",
        help_text="A word or phrase to a line. End one with * for any ending, as in random*.",
    )
    words_against = LinesField(
        max_lines=MAX_WORDS, max_line=MAX_LABEL, label="Highlight as speaking against it"
    )

    class Meta:
        model = Setup
        fields = [
            *("checked_percent", "full_text_people", "pilot", "reasons"),
            *("words_for", "words_against", "use_text", "find_percent"),
        ]
        widgets = {
            "checked_percent": forms.RadioSelect,
            "full_text_people": forms.RadioSelect(choices=[(2, "Two people"), (1, "One person")]),
            "find_percent": forms.RadioSelect,
        }
        labels = {
            **SetupForm.Meta.labels,
            "checked_percent": "Who screens each title and abstract?",
            "full_text_people": "Who assesses each full text?",
            "pilot": "Records in the pilot",
        }
        help_texts = {
            **SetupForm.Meta.help_texts,
            "pilot": "Everyone screens these first, to see whether they read the criteria alike.",
            "use_text": "Likely records then come first. The words never decide a record.",
        }

    def __init__(self, study: Study, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(study, data)
        percents = sorted({*CHECKED_PERCENTS, self.instance.checked_percent} - {0, 100})
        self.fields["checked_percent"].widget.choices = [
            (100, "Two people, who cannot see each other’s votes"),
            *((each, f"One person, and a second checks a random {each}%") for each in percents),
            (0, "One person"),
        ]
        self._votes = Judgement.objects.filter(answer__study=study)
        if self._votes.exists():
            self.fields["pilot"].disabled = True
            for name in ("checked_percent", "full_text_people"):
                self.fields[
                    name
                ].help_text = (
                    "If you ask for more people, records that are decided wait for their votes too."
                )

    def clean_reasons(self) -> list[str]:
        if not (reasons := list(dict.fromkeys(self.cleaned_data["reasons"]))):
            raise forms.ValidationError("Give at least one. An excluded full text needs a reason.")
        dropped = set(self.instance.reasons) - set(reasons)
        if used := self._votes.filter(reason__in=dropped).first():
            raise forms.ValidationError(
                f"Keep “{used.reason}” as it is. People have given it, and in other words it "
                "would count as a second reason."
            )
        return reasons


setup_form = ReviewForm


def cautions(study: Study) -> list[str]:
    setup, found = study.filtering, []
    needs_two = setup.checked_percent or setup.pilot or setup.full_text_people > 1
    if needs_two and study.memberships.filter(role__gte=Role.EDITOR).count() < 2:
        found.append(
            "Records need two people’s votes. Invite a colleague as an editor, under Team."
        )
    if doubts := duplicates.doubts(study):
        found.append(
            f"{counted(len(doubts), 'pair')} of records may be duplicates. See Duplicates."
        )
    return found
