"""A study's shared settings. The same forms check the pages and the study file."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from django import forms

from crowdsite.files.items import LINK
from crowdsite.studies import kinds
from crowdsite.studies.design.fields import ParagraphsField
from crowdsite.studies.kinds.design import SettingsForm
from crowdsite.studies.language.phrases import PLACEHOLDER
from crowdsite.studies.language.wording import MAX_PHRASE, PHRASES, standard
from crowdsite.studies.models import Study
from crowdsite.studies.participants import platforms

QUESTIONS_PER_CHECK = 3
UNPAID_EXITS = ("exit_declined", "exit_failed", "exit_ineligible", "exit_quota")
EXITS = ("exit_finished", "exit_no_work", *UNPAID_EXITS)


class BasicsForm(SettingsForm):
    locked = ("language",)

    class Meta:
        model = Study
        fields = [
            *("title", "instructions", "language", "questions", "attention_checks"),
            *("budget", "cost_per_answer"),
        ]
        field_classes = {"instructions": ParagraphsField}
        widgets = {"instructions": forms.Textarea({"rows": 4})}
        labels = {
            "instructions": "Topic and instructions",
            "language": "Participants’ language",
            "questions": "Questions for each participant",
            "budget": "Budget, in answers",
        }
        help_texts = {
            "title": "Participants see it.",
            "instructions": "A few sentences on what the study is about.",
            "language": "The translations are model-written. Check them under Wording.",
            "attention_checks": (
                "Questions that say which option to choose. Failing two ends a visit, "
                "and leaves its answers out until you put them back."
            ),
            "budget": "Optional. The study closes when it is spent, and reopens if you raise it.",
            "cost_per_answer": "In your currency, to show what is spent. Crowdsite moves no money.",
        }

    def __init__(self, study: Study, data: Mapping[str, Any] | None) -> None:
        super().__init__(study, data)
        if cost := study.cost_per_answer:
            self.initial["cost_per_answer"] = Decimal(f"{cost.normalize():f}")  # Not 0.0500.
        if not kinds.of(study).has_participants:
            self.fields = {name: self.fields[name] for name in ("title", "instructions")}
            self.fields["title"].help_text = ""
            self.fields["instructions"].help_text = "Your team sees them beside each record."

    def clean(self) -> None:
        questions = self.cleaned_data.get("questions")
        checks = self.cleaned_data.get("attention_checks") or 0
        if questions and checks * QUESTIONS_PER_CHECK > questions:
            most = questions // QUESTIONS_PER_CHECK
            self.add_error("attention_checks", f"{questions} questions have room for {most}.")


class ConsentForm(SettingsForm):
    class Meta:
        model = Study
        fields = ["consent"]
        field_classes = {"consent": ParagraphsField}
        labels = {"consent": "Consent text"}
        help_texts = {
            "consent": (
                "Say who you are, what the answers are for and how to reach you. If it is empty, "
                "a short standard text is shown. Each participant is stored with the version "
                "that they agreed to."
            )
        }


class RecruitingForm(SettingsForm):
    class Meta:
        model = Study
        fields = [
            "platform",
            "max_participants",
            *EXITS,
            "id_parameter",
            "secure_link",
            "prolific_workspace",
        ]
        labels = {
            "platform": "Where participants come from",
            "max_participants": "Most participants",
            "exit_finished": "Exit for those who finish",
            "exit_no_work": "Exit when no work is left",
            "exit_declined": "Exit for those who decline",
            "exit_failed": "Exit after failed attention checks",
            "exit_ineligible": "Exit for those who are not eligible",
            "exit_quota": "Exit when a quota is full",
            "id_parameter": "Name of the id in the link",
            "secure_link": "Admit only people whom Prolific has signed for",
            "prolific_workspace": "Your Prolific workspace’s id",
        }
        help_texts = {
            "max_participants": "Later arrivals are told that the study is full.",
            "exit_finished": "Paste the platform’s whole completion address, or a code to show.",
            "exit_no_work": "These people are paid as finished. If empty, they get the exit above.",
            "exit_failed": "Crowdsite never refuses pay. You decide that on the platform.",
            "exit_ineligible": "On Prolific, the code for people who are screened out.",
            "exit_quota": "It can be the same as the one above.",
            "id_parameter": "Only if you changed the platform’s standard name.",
            "secure_link": "Without it, anyone who has the link can invent ids. Switch on the "
            "secure external URL in Prolific too, or nobody gets in.",
            "prolific_workspace": "Optional, with the above. It keeps others’ studies out.",
        }

    def clean(self) -> None:
        data = self.cleaned_data
        platform, finished = data.get("platform"), data.get("exit_finished")
        if data.get("secure_link") and platform != Study.Platform.PROLIFIC:
            self.add_error("secure_link", "This works only where participants come from Prolific.")
        for name in EXITS:
            text = data.get(name)
            if text and not (platforms.CODE.fullmatch(text) or LINK.fullmatch(text)):
                self.add_error(name, "Give a whole address that starts with https:// or http://.")
        for name in UNPAID_EXITS:
            for paying, what in (("exit_finished", "finishing"), ("exit_no_work", "no work left")):
                is_same = data.get(name) and platforms.pays(data[name], [data.get(paying)])
                if is_same and platform in platforms.ID_PARAMETERS:
                    self.add_error(
                        name, f"This is the exit for {what}, which marks people as paid."
                    )
        for name in ("exit_finished", "exit_no_work"):
            is_sona = platform == Study.Platform.SONA
            if is_sona and data.get(name) and not platforms.SONA_SLOT.search(data[name]):
                self.add_error(name, "SONA’s address ends in survey_code=XXXX. Paste it whole.")
        if platform in platforms.ID_PARAMETERS and finished == "" and not self.study.is_draft:
            self.add_error("exit_finished", "Without it, nobody could be credited.")


class WordingForm(forms.Form):
    """Stores only what differs from the standard wording."""

    def __init__(self, study: Study, data: Mapping[str, Any] | None) -> None:
        self.study, self.phrases = study, PHRASES[study.kind]
        self.standard = standard(study.kind, study.language)
        super().__init__(data, initial={**self.standard, **study.wording})
        for phrase in self.phrases:
            self.fields[phrase.key] = ParagraphsField(
                label=phrase.standard,
                required=False,
                max_length=MAX_PHRASE,
                disabled=phrase.locks and not study.is_draft,
                widget=forms.Textarea({"rows": 1 + len(phrase.standard) // 55, "dir": "auto"}),
            )

    def groups(self) -> dict[str, list[forms.BoundField]]:
        groups: dict[str, list[forms.BoundField]] = {}
        for phrase in self.phrases:
            groups.setdefault(phrase.group, []).append(self[phrase.key])
        return groups

    def clean(self) -> None:
        own = {}
        for phrase in self.phrases:
            text = self.cleaned_data.get(phrase.key)
            if not text or text == self.standard[phrase.key]:
                continue
            if sorted(PLACEHOLDER.findall(text)) == sorted(phrase.placeholders):
                own[phrase.key] = text
            else:
                wanted = " and ".join(f"{{{name}}}" for name in phrase.placeholders)
                advice = f"Use {wanted} once, and no other" if wanted else "Use no"
                self.add_error(phrase.key, f"{advice} word in curly brackets.")
        if not self.errors:
            self.study.wording = own

    def store(self) -> None:
        self.study.save(update_fields=["wording"])
