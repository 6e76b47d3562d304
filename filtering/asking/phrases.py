"""The standard wording of a filtering study's questions."""

from django.utils.translation import gettext_noop as _

from crowdsite.studies.language.phrases import phrases

POINTS = {"yes_3": 3, "yes_2": 2, "yes_1": 1, "cannot_tell": 0, "no_1": -1, "no_2": -2, "no_3": -3}
"""Each option's phrase and value, in the order of the keys 1 to 7."""

PHRASES = [
    *phrases(
        "Options",
        locks=True,
        yes_3=_("Yes, totally sure"),
        yes_2=_("Yes, fairly sure"),
        yes_1=_("Yes, somewhat sure"),
        cannot_tell=_("Cannot tell"),
        no_1=_("No, somewhat sure"),
        no_2=_("No, fairly sure"),
        no_3=_("No, totally sure"),
    ),
    *phrases(
        "Help with the questions",
        method=_(
            "You see one item and one question at a time. Answer yes or no, and say how sure "
            "you are. If the item does not tell you enough, say so: that is a useful answer."
        ),
        example_item=_("Lentil soup with carrots and cumin"),
        example_criterion=_("Is this dish vegetarian?"),
        open_link=_("Open the link in a new tab"),
        keys=_("You can also answer with the keys 1 to 7."),
        practice=_("Practice"),
        practice_yes=_("For “{item}”, the answer to “{criterion}” is yes."),
        practice_no=_("For “{item}”, the answer to “{criterion}” is no."),
        practice_right=_("Right."),
        practice_wrong=_("Not quite."),
    ),
]
