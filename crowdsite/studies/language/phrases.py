"""The standard wording of the participants' pages that all kinds share."""

import re
from dataclasses import dataclass

from django.utils.translation import gettext_noop as _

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
        length=_("Number of questions: up to {count}"),
        how_it_works=_("How it works"),
        example_heading=_("For example"),
        consent_heading=_("Your consent"),
        standard_consent=_(
            "Taking part is voluntary, and you can stop at any time. Your answers are stored "
            "with the time at which you gave them, and are used for research. Your IP address "
            "is not stored. At the end you get a code with which you can withdraw your answers."
        ),
        id_is_stored=_("Your participant id is stored so that you can be credited."),
        agree=_("I agree: start"),
        decline=_("I do not want to take part"),
        test_run=_("Test run: these answers are not stored."),
        test_end=_("The test run is over. A participant would read:"),
        test_exit=_("A participant would get this exit."),
        test_no_exit=_("A participant would get no code or address here."),
        new_tab=_("Open the study in a new tab"),
    ),
    *phrases(
        "Questions before and after",
        background_heading=_("First, a little about you"),
        background_optional=_("You can leave any of these empty."),
        optional=_("optional"),
        all_that_apply=_("Choose all that apply."),
        choose_some=_("Please choose at least one."),
        no_reply=_("Prefer not to say"),
        not_applicable=_("Does not apply"),
        number=_("Enter a number, with no mark between thousands."),
        whole_number=_("Enter a whole number."),
        least=_("Lowest: {number}."),
        most=_("Highest: {number}."),
        look_again=_("Please look again at the marked questions. What you entered is still here."),
        after_heading=_("A few last questions"),
        after_text=_("Your answers so far are saved. This is the last step."),
        after_leave=_("Skip the rest and finish"),
    ),
    *phrases(
        "Later waves",
        welcome_back=_("Welcome back. Please answer afresh, whatever you said last time."),
        wave_code=_(
            "This round is for people who took part before. Open this link in the browser that "
            "you used then, or enter the private code that you were given. "
            "Entering it here deletes nothing."
        ),
        wave_declined=_(
            "You are not taking part this time. Your earlier answers are still stored."
        ),
        not_invited=_("This round is only for people who took part before and were invited back."),
        wave_over=_("This round has ended."),
    ),
    *phrases(
        "Answering",
        progress=_("Question {number} of {count}"),
        next=_("Next"),
        skip=_("Skip"),
        undo=_("Undo last answer"),
        saved=_("Saved."),
        undone=_("Your last answer was undone. Please answer again."),
        undone_for_good=_("Your last answer was undone."),
        not_undone=_("That answer can no longer be undone, so nothing was changed."),
        not_changed=_(
            "That question had been answered or skipped already, so what you sent just now "
            "was not saved."
        ),
        not_asked=_("That question is no longer being asked, so your answer to it was not saved."),
        no_skips=_("You cannot skip any more questions. Please give your best guess."),
        choose=_("Choose…"),
        choose_error=_("Please choose one of the options."),
        fill_error=_("Please fill this in."),
        too_long=_("Please use at most {limit} characters."),
        not_saved=_("Not saved yet. Your answer is still here."),
        retrying=_("Trying again…"),
        try_again=_("Try again"),
        wait_heading=_("One moment"),
        wait=_(
            "There is no question for you right now. This page goes on by itself, "
            "within {minutes} minutes."
        ),
        paused=_(
            "The study is paused. This page goes on by itself when it resumes. You can also "
            "come back later by the same link."
        ),
        may_leave=_("You do not have to wait: you can also finish now."),
        attention=_("To show that you are reading, please choose “{option}”."),
    ),
    *phrases(
        "Finishing",
        thanks=_("Thank you"),
        end_finished=_("You have finished. Your answers are saved."),
        end_no_work=_(
            "There are no more questions for you, so you have finished. Your answers are saved."
        ),
        end_failed=_(
            "The study ends here for you, because the attention checks were not answered "
            "as instructed."
        ),
        end_skipped=_("You skipped every question, so there is no work to credit."),
        end_ineligible=_(
            "This study is looking for other participants, so it ends here for you. "
            "Your replies were not kept."
        ),
        end_quota=_(
            "This study has enough participants from your group, so it ends here for you. "
            "Your replies were not kept."
        ),
        end_declined=_("You are not taking part. Nothing about you was stored."),
        began_before=_(
            "You have begun this study before, so what you answered then is still stored. To have "
            "it deleted, use your withdrawal code or write to the researchers."
        ),
        return_task=_(
            "Please go back to the site that sent you, and return or cancel the task there."
        ),
        close_page=_("You can close this page."),
        exit_link=_("Return to complete your task"),
        exit_code=_("Your completion code"),
        more=_("Answer more questions"),
    ),
    *phrases(
        "Withdrawing",
        stop_heading=_("Do you want to stop early?"),
        stop=_("You can close this page at any time. Your answers so far are saved."),
        withdraw_heading=_("Withdraw your answers"),
        withdraw_keep=_(
            "If you later want your answers deleted, enter this private code at the address "
            "below. Please keep both."
        ),
        withdraw_code=_("Withdrawal code"),
        withdraw_unknown=_("This code is not known. Check it, and try again."),
        withdraw_sure=_("Your answers will be deleted for good. Are you sure?"),
        withdraw_confirm=_("Delete my answers"),
        withdraw_cancel=_("No, go back"),
        withdrawn=_("Your answers have been deleted."),
        withdrawn_not_yet=_(
            "Your answers have been taken out of the study. Their traces on the server’s disk "
            "could not be overwritten yet. The site keeps trying until they are."
        ),
        record=_(
            "So that you can still be paid, the researchers keep a short record apart from the "
            "answers: who you are, how many answers you gave, how your visit ended, and any "
            "failed attention checks."
        ),
        record_of_checks=_(
            "The site keeps a note, apart from the answers, that an attention check was failed "
            "in your browser."
        ),
        record_of_refusal=_(
            "The site keeps a note that this study had no place for someone in your browser."
        ),
        record_too=_("Delete that too, even if I cannot be paid without it"),
        no_record=_("Nothing that identifies you is kept."),
        withdraw_partly=_(
            "This code covers only the answers given in the browser that showed it. For your "
            "earlier answers and your id, use the code from the browser in which you started, "
            "or write to the researchers."
        ),
        withdrawn_partly=_("The answers that this code covers have been deleted."),
    ),
    *phrases(
        "Turning people away",
        not_open=_("This study is not taking participants at the moment."),
        over=_("This study has ended."),
        only_once=_("You have taken part in this study already, and can do so only once."),
        has_withdrawn=_(
            "You withdrew your answers from this study, so you cannot take part again."
        ),
        link_gone=_(
            "This link does not work, or no longer does. Please ask whoever sent it for a new one."
        ),
        full=_("This study has all the participants that it needs."),
        link_unsigned=_(
            "This link has expired, or did not come from Prolific. Please open the study from "
            "Prolific again."
        ),
        link_unchecked=_(
            "Your link could not be checked with Prolific just now. Please try again in a moment."
        ),
        no_id=_(
            "Your participant id is missing from this link. Please open the study from "
            "the site or the message that invited you."
        ),
        took_part=_("This round is for people who have not taken part before."),
        busy=_("Too many people are arriving at once. Please try again in a minute."),
        page_gone=_(
            "This page is no longer in use. To take part, open the latest link that you were sent."
        ),
        no_cookie=_("Please open the link that you were sent, in a browser that allows cookies."),
        cookies_blocked=_(
            "This study needs a cookie to keep your place, and your browser did not accept it. "
            "Please allow cookies for this site, or open the link in another browser."
        ),
        fault=_("Something went wrong on this site. Your earlier answers are saved."),
    ),
]
