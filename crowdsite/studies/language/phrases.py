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
        test_end=gettext_noop("The test run is over. A participant would read:"),
        test_exit=gettext_noop("A participant would get this exit."),
        test_no_exit=gettext_noop("A participant would get no code or address here."),
        new_tab=gettext_noop("Open the study in a new tab"),
    ),
    *phrases(
        "Answering",
        progress=gettext_noop("Question {number} of {count}"),
        next=gettext_noop("Next"),
        skip=gettext_noop("Skip"),
        undo=gettext_noop("Undo last answer"),
        saved=gettext_noop("Saved."),
        undone=gettext_noop("Your last answer was undone. Please answer again."),
        undone_for_good=gettext_noop("Your last answer was undone."),
        not_undone=gettext_noop("That answer can no longer be undone, so nothing was changed."),
        not_changed=gettext_noop(
            "That question had been answered or skipped already, so what you sent just now "
            "was not saved."
        ),
        not_asked=gettext_noop(
            "That question is no longer being asked, so your answer to it was not saved."
        ),
        no_skips=gettext_noop("You cannot skip any more questions. Please give your best guess."),
        choose=gettext_noop("Choose…"),
        choose_error=gettext_noop("Please choose one of the options."),
        fill_error=gettext_noop("Please fill this in."),
        too_long=gettext_noop("Please use at most {limit} characters."),
        not_saved=gettext_noop("Not saved yet. Your answer is still here."),
        retrying=gettext_noop("Trying again…"),
        try_again=gettext_noop("Try again"),
        wait_heading=gettext_noop("One moment"),
        wait=gettext_noop(
            "There is no question for you right now. This page goes on by itself, "
            "within {minutes} minutes."
        ),
        paused=gettext_noop(
            "The study is paused. This page goes on by itself when it resumes. You can also "
            "come back later by the same link."
        ),
        may_leave=gettext_noop("You do not have to wait: you can also finish now."),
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
        end_skipped=gettext_noop("You skipped every question, so there is no work to credit."),
        end_declined=gettext_noop("You are not taking part. Nothing about you was stored."),
        began_before=gettext_noop(
            "You have begun this study before, so what you answered then is still stored. To have "
            "it deleted, use your withdrawal code or write to the researchers."
        ),
        return_task=gettext_noop(
            "Please go back to the site that sent you, and return or cancel the task there."
        ),
        close_page=gettext_noop("You can close this page."),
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
        withdraw_cancel=gettext_noop("No, go back"),
        withdrawn=gettext_noop("Your answers have been deleted."),
        withdrawn_not_yet=gettext_noop(
            "Your answers have been taken out of the study. Their traces on the server’s disk "
            "could not be overwritten yet. The site keeps trying until they are."
        ),
        record=gettext_noop(
            "So that you can still be paid, the researchers keep a short record apart from the "
            "answers: who you are, how many answers you gave, how your visit ended, and any "
            "failed attention checks."
        ),
        record_of_checks=gettext_noop(
            "The site keeps a note, apart from the answers, that an attention check was failed "
            "in your browser."
        ),
        record_too=gettext_noop("Delete that too, even if I cannot be paid without it"),
        no_record=gettext_noop("Nothing that identifies you is kept."),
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
        over=gettext_noop("This study has ended."),
        only_once=gettext_noop(
            "You have taken part in this study already, and can do so only once."
        ),
        has_withdrawn=gettext_noop(
            "You withdrew your answers from this study, so you cannot take part again."
        ),
        link_gone=gettext_noop(
            "This link does not work, or no longer does. Please ask whoever sent it for a new one."
        ),
        full=gettext_noop("This study has all the participants that it needs."),
        no_id=gettext_noop(
            "Your participant id is missing from this link. Please open the study from "
            "the site or the message that invited you."
        ),
        took_part=gettext_noop("This round is for people who have not taken part before."),
        busy=gettext_noop("Too many people are arriving at once. Please try again in a minute."),
        page_gone=gettext_noop(
            "This page is no longer in use. To take part, open the latest link that you were sent."
        ),
        no_cookie=gettext_noop(
            "Please open the link that you were sent, in a browser that allows cookies."
        ),
        cookies_blocked=gettext_noop(
            "This study needs a cookie to keep your place, and your browser did not accept it. "
            "Please allow cookies for this site, or open the link in another browser."
        ),
        fault=gettext_noop("Something went wrong on this site. Your earlier answers are saved."),
    ),
]
