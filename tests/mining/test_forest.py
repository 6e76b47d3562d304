"""Forest plots show the tables' figures, for the rules that the researcher picks."""

import io
import re
from html import unescape
from xml.etree import ElementTree

from PIL import Image

from crowdsite.studies.participants.groups import groupings
from mining.analysis import keys
from tests.mining.test_groups import APART, HEADACHE, TEA, split_study
from tests.site import Researcher, SiteTest, mining_study


def fetched(researcher, label):
    address = unescape(re.search(f'href="([^"]+)">{label}<', researcher.page.source)[1])
    return researcher.client.get(address).content


def drawn(researcher):
    svg = ElementTree.fromstring(fetched(researcher, "SVG"))
    return " ".join(each.text for each in svg.iterfind(".//{*}text"))


class Forest(SiteTest):
    def test_it_starts_with_the_hypotheses_and_follows_what_is_picked(self):
        researcher = Researcher(study := split_study(hypotheses=[APART])).open("mining:forest")
        (row,) = researcher.table("hypotheses.csv")
        numbers = [100 * float(row[f"confidence{end}"]) for end in ("", "_low", "_high")]
        texts = drawn(researcher)
        self.assertIn("{:.0f} [{:.0f}, {:.0f}] 52".format(*numbers), texts)
        self.assertIn("Confidence (simulated)", texts)
        self.assertNotIn(TEA, texts)
        self.assertTrue(fetched(researcher, "PDF").startswith(b"%PDF"))
        dpi = Image.open(io.BytesIO(fetched(researcher, "PNG"))).info["dpi"]
        self.assertEqual(list(map(round, dpi)), [300, 300])

        by = f"?by={groupings(study)[0].name}"
        texts = drawn(researcher.open("mining:forest", query=by))
        self.assertRegex(texts, r"men women .* 62 \[\d+, \d+\] 20 12 \[\d+, \d+\] 30")
        self.assertNotIn("otherwise", texts)
        slug = keys.to_slug([[study.terms.get(text=text).pk] for text in (HEADACHE, TEA)])
        self.assertIn(f'value="{slug}"', researcher.page.source)
        texts = drawn(researcher.open("mining:forest", query=f"{by}&rule={slug}&measure=support"))
        self.assertRegex(texts, f"Support .*{TEA}")
        self.assertNotIn("coffee", texts)

        researcher.open("mining:forest", query="?rule=9999-then-1&rule=x&by=y&measure=z")
        self.assertIn("coffee", drawn(researcher))
        report = researcher.download("report.html").decode()
        self.assertEqual(report.count("<h3>Forest plot of confidence"), 2)

    def test_without_answers_there_is_none(self):
        researcher = Researcher(mining_study()).open("mining:forest")
        self.assertIn("once people have answered", researcher.page.text)
        address = researcher.url("mining:forest-figure", "svg")
        self.assertEqual(researcher.client.get(address).status_code, 404)
