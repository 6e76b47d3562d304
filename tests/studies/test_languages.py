"""The participants' pages in each language that ships."""

import re

from django.conf import settings

from crowdsite.studies import kinds
from crowdsite.studies.language.phrases import PLACEHOLDER
from crowdsite.studies.language.wording import PHRASES, standard
from tests.site import SiteTest, Visitor, filtering_study, mining_study


class Languages(SiteTest):
    def test_every_phrase_is_translated_and_keeps_its_blanks(self):
        for kind in kinds.KINDS:
            for language, _ in settings.LANGUAGES[1:]:
                words = standard(kind, language)
                for phrase in PHRASES[kind]:
                    with self.subTest(language=language, key=phrase.key):
                        self.assertNotEqual(words[phrase.key], phrase.standard)
                        self.assertEqual(
                            PLACEHOLDER.findall(words[phrase.key]), phrase.placeholders
                        )

    def test_the_study_sets_the_language_and_hebrew_runs_right_to_left(self):
        visitor = Visitor(filtering_study(language="he", questions=1))
        self.assertRegex(visitor.page.source, r'<html lang="he" dir="rtl"')
        self.assertIn("אי אפשר לדעת", visitor.page.text)
        self.assertIn("תודה", visitor.finish().page.text)

    def test_a_rule_is_a_sentence_in_the_studys_language(self):
        terms = [
            {"text": "bin müde", "role": "condition"},
            {"text": "trinke Kaffee", "role": "outcome"},
        ]
        visitor = Visitor(mining_study(language="de", terms=terms))
        visitor.until(lambda _: not visitor.is_open_question)
        self.assertIn("Wie oft trifft „Ich bin müde“ auf Sie zu?", visitor.page.text)
        self.assertIn("einmal pro Woche", visitor.page.text)

    def test_no_punctuation_stands_alone_beside_an_open_questions_blanks(self):
        for language, _ in settings.LANGUAGES:
            source = Visitor(mining_study(language=language, terms=[])).page.source
            leads = re.findall(r'id="lead-\w+">([^<]*)', source)
            self.assertEqual([lead[0].isalpha() for lead in leads], [True, True], leads)
