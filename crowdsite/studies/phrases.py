"""The standard wording of the participants' pages that all kinds share."""

import re
from dataclasses import dataclass

from django.utils.translation import gettext_noop

PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Phrase:
    key: str
    standard: str
    """In English, marked with `gettext_noop`."""
    group: str
    locks: bool = False
    """Whether rewording it after launch would change what stored answers mean."""

    @property
    def placeholders(self) -> list[str]:
        return PLACEHOLDER.findall(self.standard)


def phrases(group: str, *, locks: bool = False, **standards: str) -> list[Phrase]:
    return [Phrase(key, standard, group, locks) for key, standard in standards.items()]


SHARED = [
    *phrases(
        "Welcome and consent",
        length=gettext_noop("Number of questions: up to {count}"),
        how_it_works=gettext_noop("How it works"),
        example_heading=gettext_noop("For example"),
        consent_heading=gettext_noop("Your consent"),
        standard_consent=gettext_noop(
            "Taking part is voluntary, and you can stop at any time. Your answers are stored "
            "with the time at which you gave them, and are used for research. Your IP address "
            "is not stored. At the end you get a code with which you can withdraw your answers."
        ),
        id_is_stored=gettext_noop("Your participant id is stored so that you can be credited."),
        agree=gettext_noop("I agree: start"),
        decline=gettext_noop("I do not want to take part"),
        background_heading=gettext_noop("First, a little about you"),
        background_optional=gettext_noop("You can leave any of these empty."),
        test_run=gettext_noop("Test run: these answers are not stored."),
    ),
    *phrases(
        "Answering",
        progress=gettext_noop("Question {number} of {count}"),
        next=gettext_noop("Next"),
        skip=gettext_noop("Skip"),
        undo=gettext_noop("Undo last answer"),
        saved=gettext_noop("Saved."),
        undone=gettext_noop("Your last answer was undone. Please answer again."),
        choose=gettext_noop("Choose…"),
        choose_error=gettext_noop("Please choose one of the options."),
        too_long=gettext_noop("Please use at most {limit} characters."),
        not_saved=gettext_noop("Not saved yet. Your answer is still here."),
        retrying=gettext_noop("Trying again…"),
        try_again=gettext_noop("Try again"),
        wait_heading=gettext_noop("One moment"),
        wait=gettext_noop(
            "There is no question for you right now. This page goes on by itself, "
            "within {minutes} minutes."
        ),
        attention=gettext_noop("To show that you are reading, please choose “{option}”."),
    ),
    *phrases(
        "Finishing",
        thanks=gettext_noop("Thank you"),
        end_finished=gettext_noop("You have finished. Your answers are saved."),
        end_no_work=gettext_noop(
            "There are no more questions for you, so you have finished. Your answers are saved."
        ),
        end_failed=gettext_noop(
            "The study ends here for you, because the attention checks were not answered "
            "as instructed."
        ),
        end_declined=gettext_noop("You are not taking part. Nothing about you was stored."),
        exit_link=gettext_noop("Return to complete your task"),
        exit_code=gettext_noop("Your completion code"),
        more=gettext_noop("Answer more questions"),
    ),
    *phrases(
        "Withdrawing",
        stop_heading=gettext_noop("Do you want to stop early?"),
        stop=gettext_noop("You can close this page at any time. Your answers so far are saved."),
        withdraw_heading=gettext_noop("Withdraw your answers"),
        withdraw_keep=gettext_noop(
            "If you later want your answers deleted, enter this private code at the address "
            "below. Please keep both."
        ),
        withdraw_code=gettext_noop("Withdrawal code"),
        withdraw_unknown=gettext_noop("This code is not known. Check it, and try again."),
        withdraw_sure=gettext_noop("Your answers will be deleted for good. Are you sure?"),
        withdraw_confirm=gettext_noop("Delete my answers"),
        withdrawn=gettext_noop("Your answers have been deleted."),
        withdraw_partly=gettext_noop(
            "This code covers only the answers given in the browser that showed it. For your "
            "earlier answers and your id, use the code from the browser in which you started, "
            "or write to the researchers."
        ),
        withdrawn_partly=gettext_noop("The answers that this code covers have been deleted."),
    ),
    *phrases(
        "Turning people away",
        not_open=gettext_noop("This study is not taking participants at the moment."),
        full=gettext_noop("This study has all the participants that it needs."),
        no_id=gettext_noop(
            "Your participant id is missing from this link. Please open the study from "
            "the site or the message that invited you."
        ),
        took_part=gettext_noop("This round is for people who have not taken part before."),
        busy=gettext_noop("Too many people are arriving at once. Please try again in a minute."),
        no_cookie=gettext_noop(
            "Please open the link that you were sent, in a browser that allows cookies."
        ),
    ),
]
