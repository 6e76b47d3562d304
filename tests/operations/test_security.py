"""Users' text stays text and has limits, and so does what one address may do."""

import io
import logging
import re
from unittest import mock
from xml.etree import ElementTree

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import RequestFactory, SimpleTestCase, override_settings
from PIL import Image

from crowdsite.server import rates
from crowdsite.server.logs import DiscreetFormatter
from crowdsite.studies.models import Link
from filtering.design import images
from filtering.models import Item
from mining.design import moderation
from tests.operations.hostile import crawl
from tests.operations.tables import all_rows
from tests.site import Person, Researcher, SiteTest, Visitor, filtering_study, link_of, mining_study

MARKUP = """'"><xss a=1>$\\nope^$"""
"""It leaves any attribute, opens a tag, and is a formula that Matplotlib cannot draw."""


def marked(name):
    return f"{name}{MARKUP}"


def hostile_studies():
    shared = {name: marked(name) for name in ("title", "instructions", "consent")}
    shared |= {"background": [f"{marked('q')} | {marked('a')}", marked("r")], "questions": 8}
    shared["wording"] = {"next": marked("next"), "thanks": marked("thanks")}
    item = {name: marked(name) for name in ("id", "title", "text")}
    item |= {"link": 'https://a.example/"><xss>', "fields": {marked("name"): marked("value")}}
    habits = mining_study(terms=[marked(n) for n in "abc"], mining={"unit": MARKUP}, **shared)
    screen = filtering_study(
        items=[item, *map(marked, range(20))],
        criteria=[{"text": marked(n), "guidance": marked(n)} for n in "ab"],
        **shared,
    )
    return habits, screen


class Text(SiteTest):
    def assert_inert(self, response, where):
        self.assertNotRegex(response.content.decode(), r"<xss|<script>|\son[a-z]+=\"", where)
        policy = response["Content-Security-Policy"]
        self.assertIn("default-src 'none'", policy, where)
        self.assertNotRegex(policy, "script-src[^;]*unsafe|https?:|\\*", where)
        self.assertEqual(response["X-Content-Type-Options"], "nosniff")

    def take_part(self, study):
        visitor = Visitor(study, agree=False)
        self.assert_inert(visitor.response, "the welcome")
        self.assert_inert(visitor.submit("visit").response, "the background")
        visitor.submit("background", about_1=marked("a"), about_2=marked("reply"))
        while visitor.page.question:
            self.assert_inert(visitor.response, "a question")
            typed = {"condition_1": marked("a"), "outcome_1": marked("b")}
            if study.kind == "mining" and not study.terms.filter(starting=False).exists():
                typed["outcome_1"] = marked("typed")
            visitor.answer(**typed)
        self.assert_inert(visitor.response, "the end")

    def test_text_stays_text_in_every_page_figure_and_header(self):
        for study in hostile_studies():
            for _ in range(6):
                self.take_part(study)
            researcher, drawn = Researcher(study).post("share"), []
            researcher.post("recruit", names=marked("member"))
            researcher.post("team", name=marked("guest"), role=1)
            for term in study.terms.filter(starting=False):
                moderation.reject(term, by=marked("by"))
            pages = list(crawl(researcher, study.get_absolute_url()))
            self.assertGreater(len(pages), 20)
            for address, response, _ in pages:
                self.assertEqual(response.status_code, 200, address)
                self.assertNotRegex(str(response.headers), "<xss|[$]")
                if not address.partition("?")[0].endswith((".png", ".pdf")):
                    self.assert_inert(response, address)
                if response["Content-Type"] == "image/svg+xml":
                    drawn.append(ElementTree.fromstring(response.content))
            self.assertGreater(len(drawn), 2)
            for person, address in (
                (researcher, "/"),
                (Person(), link_of(study, Link.Purpose.RESULTS)),
                (Person(), link_of(study, Link.Purpose.INVITE)),
            ):
                self.assert_inert(person.visit(address).response, address)
                self.assertIn("xss", person.page.text)
            names = re.findall(r'/export/([\w.-]+)"', researcher.open("exports").page.source)
            for name in names:
                response = researcher.client.get(researcher.url("download", name))
                self.assertRegex(
                    response["Content-Disposition"], r'^attachment; filename="[\w.-]+"$'
                )
                content = b"".join(response.streaming_content)
                self.assertFalse(name.endswith(".html") and b"<xss" in content)

    def test_every_text_field_refuses_too_much_and_says_so(self):
        too_much, tried = "overlong" * 32_000, set()
        for study in (mining_study(launch=False), filtering_study(launch=False)):
            researcher = Researcher(study)
            pages = [(researcher, *each) for each in crawl(researcher, study.get_absolute_url())]
            pages.append((researcher, "/new/", None, researcher.visit("/new/").page))
            if study.kind == "mining":
                visitor = Visitor(mining_study(background=["Job?"]))
                pages.append((visitor, visitor.address, None, visitor.page))
                visitor = Visitor(mining_study()).until(lambda each: each.is_open_question)
                pages.append((visitor, visitor.address, None, visitor.page))
            for person, address, _, page in pages:
                forms = "".join(re.findall(r"(?s)<form.*?</form>", page.source))
                typed = re.findall(r'<(?:textarea|input type="text")[^>]* name="([^"]+)"', forms)
                # Of the wording, whose fields are all alike, the first few.
                for name in set(typed[:10]) - {"slug"}:
                    form = page.form_with(name)
                    if form.attributes.get("method") != "post" or (address, name) in tried:
                        continue
                    tried.add((address, name))
                    with self.subTest(address, field=name), transaction.atomic():
                        person.address = address
                        way = {"way": "blank"} if address == "/new/" else {}
                        person.send(form, **{name: too_much}, **way)
                        self.assertNotIn("overlong", str(all_rows()))
                        text = person.page.text.replace(too_much, "")
                        self.assertRegex(text, r"(at most|over|1 to) [\d,]+ characters")
                        transaction.set_rollback(True)
        self.assertGreater(len(tried), 40)

    def test_an_image_keeps_nothing_but_its_pixels(self):
        exif = Image.Exif()
        exif[0x013B] = "the photographer"
        Image.new("RGB", (9, 9)).save(file := io.BytesIO(), "JPEG", exif=exif, comment="a remark")
        upload = SimpleUploadedFile("../a.html", file.getvalue() + b"<script>", "text/html")
        study = filtering_study()
        researcher = Researcher(study).post("filtering:new-item", title="A", picture=upload)
        name = Item.objects.exclude(image="").get().image
        self.assertNotRegex(images.path(study, name).read_bytes(), b"photographer|remark|script")
        response = researcher.client.get(researcher.url("filtering:image", name))
        self.assertEqual(response["Content-Type"], "image/jpeg")
        b"".join(response.streaming_content)


class Rates(SiteTest):
    def test_a_classroom_behind_one_address_is_let_in_and_a_flood_is_not(self):
        study = filtering_study(items=1)
        form = Visitor(study, agree=False).page.form_with("visit").hidden
        del form["visit"]

        def agree(**options):
            self.client.cookies.clear()
            return self.client.post(link_of(study), form, **options).status_code

        with self.frozen_clock():
            for _ in range(rates.ENROLMENTS.times - 10):
                rates.ENROLMENTS.allows(f"{study.pk} 127.0.0.1")
            self.assertEqual([agree() for _ in range(12)], [302] * 10 + [429] * 2)
            self.assertEqual(agree(HTTP_X_FORWARDED_FOR="192.0.2.1"), 429)
            self.assertEqual(agree(REMOTE_ADDR="192.0.2.1"), 302)
        self.assertGreaterEqual(rates.ENROLMENTS.times, 2 * 2000)

    def frozen_clock(self):
        return mock.patch.object(rates, "time", mock.Mock(time=lambda: 0))

    @override_settings(PUBLIC_URL="https://studies.example.org")
    def test_behind_a_proxy_only_the_address_that_the_proxy_saw_counts(self):
        for forwarded, counted in {
            "198.51.100.9, 192.0.2.1": "192.0.2.1",
            "::ffff:192.0.2.1": "192.0.2.1",
            "192.0.2.1:4711": "192.0.2.1",
            "2001:db8:0:1:2:3:4:5": "2001:db8:0:1::",
            "[2001:db8:0:1::9]:4711": "2001:db8:0:1::",
            "' nonsense": "127.0.0.1",
            "": "127.0.0.1",
        }.items():
            request = RequestFactory().get("/", HTTP_X_FORWARDED_FOR=forwarded)
            self.assertEqual(rates.address(request), counted)


class Logs(SimpleTestCase):
    def test_a_line_holds_no_secret_and_is_one_line(self):
        secret = "0123456789abcdef" * 2
        for message, arguments in (
            ("Failed: %s", (f"/studies/a/import/{secret}/",)),
            ("Failed: %s", ("/studies/a/participants/?q=private",)),
            ("Failed: %s", (ValueError("private"),)),
            (ValueError("private"), ()),
            ("Task raised %(exc)s", ({"exc": "ValueError('private')"},)),
            ("Cannot connect to redis://:private@redis", ()),
            ("Bad host: a\r\nb\x1b[2J\u2028", ()),
        ):
            record = logging.LogRecord("any", logging.ERROR, "", 0, message, arguments, None)
            line = DiscreetFormatter().format(record)
            self.assertNotRegex(line, f"{secret}|private")
            self.assertTrue(line.isprintable())
