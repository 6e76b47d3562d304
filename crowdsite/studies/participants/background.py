"""The optional questions about a participant."""

from django import forms
from django.http import QueryDict

from crowdsite.studies.language.wording import Words
from crowdsite.studies.models import Participant, Study

MAX_REPLY = 200


def parse(line: str) -> tuple[str, list[str]]:
    """A question, then any options, divided by bars: "Age? | Under 30 | 30 or over"."""
    question, *options = (part.strip() for part in line.split("|"))
    return question, [option for option in options if option]


class BackgroundForm(forms.Form):
    def __init__(self, study: Study, words: Words, data: QueryDict | None = None) -> None:
        super().__init__(data, label_suffix="")
        messages = {
            "invalid_choice": words["choose_error"],
            "max_length": words.fill("too_long", limit=MAX_REPLY).replace("%", "%%"),
        }
        for number, (question, options) in enumerate(map(parse, study.background), 1):
            choices = [("", words["choose"]), *zip(options, options, strict=True)]
            field = (
                forms.ChoiceField(choices=choices)
                if options
                else forms.CharField(max_length=MAX_REPLY)
            )
            field.label, field.required = question, False
            field.error_messages.update(messages)
            self.fields[f"about_{number}"] = field

    def store(self, participant: Participant) -> bool:
        """Only the first sending is stored. Says whether these replies are the stored ones."""
        replies = {str(self.fields[name].label): reply for name, reply in self.cleaned_data.items()}
        replies = {} if participant.is_test else replies
        Participant.objects.filter(pk=participant.pk, background__isnull=True).update(
            background=replies
        )
        participant.refresh_from_db(fields=["background"])
        return bool(participant.background == replies)
