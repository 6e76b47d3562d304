"""Figures can be read: in any script, on a phone, and with any numbers."""

import io
import re
import warnings
from decimal import Decimal
from itertools import combinations
from types import SimpleNamespace
from xml.etree import ElementTree

from django.test import SimpleTestCase
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg

from crowdsite import figures, lettering
from crowdsite.studies.models import Study
from crowdsite.studies.results import forecasts
from filtering.results import pictures as filtering_pictures
from mining.results import pictures as mining_pictures
from tests.browser import BrowserTest
from tests.needs import need
from tests.site import Researcher, Visitor, filtering_study

CHINESE, HEBREW = "这个食谱是否适合素食者", "האם זה טעים?"
SUMMARY = {"imported": 9, "kept": 4, "rejected_by_hand": 1, "review": 0, "pending": 0, "unread": 0}


def flow(*names):
    summary = SimpleNamespace(**SUMMARY, criteria=[SimpleNamespace(rejected=2)] * len(names))
    return filtering_pictures._flow(names, summary).draw()


def rule_chart(support, points=(), threshold=0.001):
    setup = SimpleNamespace(support=threshold, confidence=0.3, unit="days")
    rule = {"support": support, "support_low": support / 2, "support_high": support}
    rule |= {"confidence": 0.5, "confidence_low": 0.4, "confidence_high": 0.6}
    return mining_pictures.of_rule(setup, rule, points)


def svg_texts(figure):
    svg = ElementTree.fromstring(figures.render(figure, "svg"))
    return [each.text for each in svg.iterfind(".//{*}text")]


class Scripts(SimpleTestCase):
    def test_an_svg_leaves_its_text_to_the_browser_with_its_direction(self):
        texts = svg_texts(flow(CHINESE, HEBREW, "a\x00<b>"))
        self.assertLessEqual({CHINESE, f"\u2067{HEBREW}\u2069", "a <b>"}, set(texts))

    def test_a_png_takes_what_it_lacks_from_the_systems_fonts(self):
        fonts = (path for path in font_manager.findSystemFonts() if "Emoji" not in path)
        need(
            any(ord("食") in font_manager.get_font(p).get_charmap() for p in fonts),
            "a Chinese font",
        )
        figures.render(figure := flow(CHINESE), "png")
        with warnings.catch_warnings(record=True) as missing:
            warnings.simplefilter("always")
            figure.savefig(io.BytesIO(), format="png")
        self.assertEqual([str(each.message) for each in missing], [])

    def test_labels_wrap_by_their_width(self):
        self.assertEqual(lettering.label(CHINESE, 10, 2), "这个食谱是\n否适合素…")
        self.assertEqual(lettering.label("go for a long walk", 10, 2), "go for a\nlong walk")


class Layout(SimpleTestCase):
    def assert_apart(self, figure, *axes):
        FigureCanvasAgg(figure).draw()
        for each in axes or figure.axes:
            low, high = each.get_xlim()
            labels = [t for t in each.get_xticklabels() if low <= t.get_position()[0] <= high]
            self.assertGreater(len(labels), 1)
            for one, other in combinations(labels, 2):
                boxes = one.get_window_extent().padded(3), other.get_window_extent()
                self.assertFalse(boxes[0].overlaps(boxes[1]), (one, other))

    def test_supports_labels_stay_apart(self):
        for support in (0.002, 0.01, 0.05, 0.2, 0.6, 1):
            self.assert_apart(rule_chart(support).draw())

    def test_counts_labels_stay_apart(self):
        for most in (1, 7, 3900, 9000, 390_000, 7_500_000):
            self.assert_apart(figures.page_lines({"A": [(0, 0), (most, most)]}, "Answers", "Items"))
            study = Study(kind="mining", questions=20, cost_per_answer=Decimal("0.05"))
            curve = [forecasts.Point(0, 0, 0, 0), forecasts.Point(most * 40, 1, 1, 1)]
            with self.subTest(most):
                figure = forecasts._draw(study, {"A": curve})
                self.assert_apart(figure, figure.axes[0], *figure.axes[0].child_axes)

    def test_lines_differ_without_their_colours(self):
        curves = {str(n): [(0, 0), (9, n)] for n in range(14)}
        lines = figures.page_lines(curves, "Answers", "Items").axes[0].lines
        looks = {
            (each.get_linestyle(), each.get_marker(), each.get_markerfacecolor() == "white")
            for each in lines
        }
        self.assertEqual(len(looks), 14)

    def test_a_caption_speaks_of_dots_only_where_there_are_some(self):
        self.assertIn("Dots are the people", rule_chart(0.1, [(0.1, 0.5)]).caption)
        inferred = rule_chart(0.1)
        self.assertNotRegex(inferred.title + inferred.caption, "(?i)dots|answers")
        self.assertIn("90% intervals", inferred.caption)


class OnAPhone(BrowserTest):
    def test_no_label_is_under_11_pixels(self):
        Visitor(study := filtering_study()).finish()
        researcher = Researcher(study)
        page = self.signed_in(researcher.user, width=375)
        page.goto(researcher.url("pictures"))
        sizes = []
        for image in page.locator("img.figure").all():
            svg = researcher.client.get(image.get_attribute("src")).text
            scale = image.bounding_box()["width"] / float(re.search(r'width="([\d.]+)', svg)[1])
            sizes.append(scale * min(map(float, re.findall(r"font-size: ([\d.]+)px", svg))))
        self.assertEqual(len(sizes), 4)
        self.assertGreaterEqual(min(sizes), 11)
