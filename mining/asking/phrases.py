"""The standard wording of a mining study's questions."""

from django.utils.translation import gettext_noop

from crowdsite.studies.language.phrases import phrases

PHRASES = [
    *phrases(
        "Questions",
        locks=True,
        rule=gettext_noop("When I {condition}, I {outcome}"),
        ask_condition=gettext_noop("I {condition}: how often?"),
        ask_outcome=gettext_noop("When I {condition}, I {outcome}: how often?"),
        both=gettext_noop("{first} and {second}"),
        ask_open=gettext_noop("Complete the sentence with a habit of your own."),
        open_frequency=gettext_noop("How often does the first part happen?"),
        open_confidence=gettext_noop("When it does, how often does the second part follow?"),
        recall_days=gettext_noop("Think about {period}."),
        recall_unit=gettext_noop("Think about your {unit} in {period}."),
        week=gettext_noop("the past week"),
        month=gettext_noop("the past month"),
        year=gettext_noop("the past year"),
    ),
    *phrases(
        "Options",
        locks=True,
        never=gettext_noop("never"),
        yearly=gettext_noop("once a year"),
        few_a_year=gettext_noop("a few times a year"),
        monthly=gettext_noop("once a month"),
        few_a_month=gettext_noop("2–3 times a month"),
        weekly=gettext_noop("once a week"),
        few_a_week=gettext_noop("2–3 times a week"),
        most_days=gettext_noop("4–6 times a week"),
        daily=gettext_noop("every day"),
        one_in_100=gettext_noop("1 time in 100"),
        one_in_20=gettext_noop("1 time in 20"),
        one_in_10=gettext_noop("1 time in 10"),
        one_in_4=gettext_noop("1 time in 4"),
        one_in_2=gettext_noop("1 time in 2"),
        three_in_4=gettext_noop("3 times in 4"),
        nine_in_10=gettext_noop("9 times in 10"),
        every_time=gettext_noop("every time"),
        rarely=gettext_noop("rarely"),
        sometimes=gettext_noop("sometimes"),
        half=gettext_noop("about half the time"),
        often=gettext_noop("often"),
        almost_always=gettext_noop("almost always"),
        always=gettext_noop("always"),
    ),
    *phrases(
        "Help with the questions",
        method=gettext_noop(
            "Some questions ask how often you do something. Others ask you to name a habit. "
            "There are no right answers: a rough guess is fine, and “never” is useful too."
        ),
        example_condition=gettext_noop("have a headache"),
        example_outcome=gettext_noop("drink tea"),
        first_part=gettext_noop("First part"),
        second_part=gettext_noop("Second part"),
        add_term=gettext_noop("and…"),
        open_private=gettext_noop("Please do not write names or anything that identifies you."),
        never_both=gettext_noop("If it never happens, choose the first option in both lists."),
        term_missing=gettext_noop("Please fill in this part."),
        term_twice=gettext_noop("The two parts need to be different."),
        too_many_terms=gettext_noop("Please name at most {limit} things in all."),
    ),
]
