"""The standard wording of a filtering study's questions."""

from django.utils.translation import gettext_noop

from crowdsite.studies.language.phrases import phrases

POINTS = {"yes_3": 3, "yes_2": 2, "yes_1": 1, "cannot_tell": 0, "no_1": -1, "no_2": -2, "no_3": -3}
"""Each option's phrase and value, in the order of the keys 1 to 7."""

PHRASES = [
    *phrases(
        "Options",
        locks=True,
        yes_3=gettext_noop("Yes, totally sure"),
        yes_2=gettext_noop("Yes, fairly sure"),
        yes_1=gettext_noop("Yes, somewhat sure"),
        cannot_tell=gettext_noop("Cannot tell"),
        no_1=gettext_noop("No, somewhat sure"),
        no_2=gettext_noop("No, fairly sure"),
        no_3=gettext_noop("No, totally sure"),
    ),
    *phrases(
        "Help with the questions",
        method=gettext_noop(
            "You see one item and one question at a time. Answer yes or no, and say how sure "
            "you are. If the item does not tell you enough, say so: that is a useful answer."
        ),
        example_item=gettext_noop("Lentil soup with carrots and cumin"),
        example_criterion=gettext_noop("Is this dish vegetarian?"),
        open_link=gettext_noop("Open the link in a new tab"),
        keys=gettext_noop("You can also answer with the keys 1 to 7."),
        practice=gettext_noop("Practice"),
        practice_yes=gettext_noop("For “{item}”, the answer to “{criterion}” is yes."),
        practice_no=gettext_noop("For “{item}”, the answer to “{criterion}” is no."),
        practice_right=gettext_noop("Right."),
        practice_wrong=gettext_noop("Not quite."),
    ),
]
