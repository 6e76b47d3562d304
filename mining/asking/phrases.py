"""The standard wording of a mining study's questions."""

from django.utils.translation import gettext_noop as _

from crowdsite.studies.language.phrases import phrases

PHRASES = [
    *phrases(
        "Questions",
        locks=True,
        rule=_("When I {condition}, I {outcome}"),
        ask_condition=_("I {condition}: how often?"),
        ask_outcome=_("When I {condition}, I {outcome}: how often?"),
        both=_("{first} and {second}"),
        ask_open=_("Complete the sentence with a habit of your own."),
        open_frequency=_("How often does the first part happen?"),
        open_confidence=_("When it does, how often does the second part follow?"),
        recall_days=_("Think about {period}."),
        recall_unit=_("Think about your {unit} in {period}."),
        week=_("the past week"),
        month=_("the past month"),
        year=_("the past year"),
    ),
    *phrases(
        "Options",
        locks=True,
        never=_("never"),
        yearly=_("once a year"),
        few_a_year=_("a few times a year"),
        monthly=_("once a month"),
        few_a_month=_("2–3 times a month"),
        weekly=_("once a week"),
        few_a_week=_("2–3 times a week"),
        most_days=_("4–6 times a week"),
        daily=_("every day"),
        one_in_100=_("1 time in 100"),
        one_in_20=_("1 time in 20"),
        one_in_10=_("1 time in 10"),
        one_in_4=_("1 time in 4"),
        one_in_2=_("1 time in 2"),
        three_in_4=_("3 times in 4"),
        nine_in_10=_("9 times in 10"),
        every_time=_("every time"),
        rarely=_("rarely"),
        sometimes=_("sometimes"),
        half=_("about half the time"),
        often=_("often"),
        almost_always=_("almost always"),
        always=_("always"),
    ),
    *phrases(
        "Help with the questions",
        method=_(
            "Some questions ask how often you do something. Others ask you to name a habit. "
            "There are no right answers: a rough guess is fine, and “never” is useful too."
        ),
        example_condition=_("have a headache"),
        example_outcome=_("drink tea"),
        first_part=_("First part"),
        second_part=_("Second part"),
        add_term=_("and…"),
        open_private=_("Please do not write names or anything that identifies you."),
        never_both=_("If it never happens, choose the first option in both lists."),
        term_missing=_("Please fill in this part."),
        term_twice=_("The two parts need to be different."),
        too_many_terms=_("Please name at most {limit} things in all."),
    ),
]
