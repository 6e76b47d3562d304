"""Seeded properties: no input gives a server error, or a half-stored change.

The test client raises what a view raises, and a task that fails is logged.
"""

import csv
import io
import random
import tomllib

import tomli_w
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import TestCase

from crowdsite.studies import kinds
from crowdsite.studies.design import lifecycle
from crowdsite.studies.models import Job, Ledger, Study
from crowdsite.studies.models.study import new_token
from filtering.models import items_of
from tests.operations.hostile import TEXTS, VALUES, crawl
from tests.operations.tables import all_rows
from tests.site import TERMS, Researcher, SiteTest, Visitor, filtering_study, link_of, mining_study

SHARED = """
format = 1
seed = 1
title = "A study"
instructions = "Read."
language = "de"
questions = 6
attention_checks = 1
budget = 100
cost_per_answer = 0.02
max_participants = 9
consent = "Agree?"
background = ["Age? | Young | Old"]
questionnaire = [
  { name = "cups", text = "Cups?", type = "number", min = 0, max = 9.5, decimals = true },
  { text = "Lately", items = ["Up", "Down"], options = ["No", "Yes"], reversed = [2] },
]
parameters = ["arm"]
quotas = { about_1 = { Old = 3 } }
platform = "open"
exit_finished = "DONE"
id_parameter = "who"
wording = { next = "On" }
"""
MINING = """
kind = "mining"
terms = ["nap", "run", { text = "eat", synonyms = ["dine"], role = "outcome" }]
rules = [{ if = ["run"], then = ["eat"] }]
[mining]
strategy = "crowdminer"
support = 0.1
confidence = 0.5
max_size = 3
unit = "meals"
period = "week"
frequencies = ["never = 0", "some = 50%", "all = 1"]
approve_after = 2
open_share = 0.2
screen = true
"""
FILTERING = """
kind = "filtering"
filtering = { sureness = "quick", known_percent = 20, rejection_is_worse = true }
criteria = ["One?", { text = "Two?", guidance = "Look.", wanted = "no" }]
items = ["Tea", { id = "1", text = "Hot", link = "https://a.example", fields = { year = "2020" } }]
known = [{ item = 1, criterion = 2, answer = "no", practice = true }]
"""
ROUNDS = 1
"""Raise it to search further."""


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def spoiled(form, rng):
    """A form's fields, most of them as a browser would send them."""
    fields = {name: value for name, value in (form.hidden | form.values).items() if name}
    fields |= {name: rng.choice(options) for name, options in form.options.items() if name}
    if form.buttons and rng.random() < 0.5:
        fields[rng.choice(sorted(form.buttons))] = "1"
    names = sorted(fields.keys() - {"csrfmiddlewaretoken"})
    for name in rng.sample(names, min(len(names), rng.randint(0, 2))):
        fields[name] = rng.choice([[], rng.sample(TEXTS, 2), *[rng.choice(TEXTS)] * 8])
    return fields


class AnyInput(SiteTest):
    def setUp(self):
        super().setUp()
        self.enterContext(self.assertNoLogs(level="ERROR"))
        self.rng = random.Random(self.id())

    def assert_whole(self, study):
        said = "vote" if study.kind == "filtering" else "report"
        answers = study.answers.order_by("seq")
        head = Study.objects.get(pk=study.pk).ledger.last_seq
        self.assertEqual([answer.seq for answer in answers], list(range(1, head + 1)))
        self.assertEqual(study.leases.filter(outcome__in=["answered", "undone"]).count(), head)
        self.assertFalse(answers.exclude(purpose="attention").filter(**{said: None}).exists())
        self.assert_equals_rebuild(study)

    def test_in_the_answer_forms(self):
        shared = {"questions": 6, "attention_checks": 1, "background": ["Job?", "Age? | 1 | 2"]}
        mining = {"strategy": "greedy", "open_share": 0.6, "approve_after": 2, "max_size": 4}
        for study in (mining_study(mining=mining, **shared), filtering_study(items=200, **shared)):
            visitor = Visitor(study, agree=False)
            for _ in range(150 * ROUNDS):
                if visitor.page.is_finished or not visitor.page.forms:
                    visitor = Visitor(study, agree=False)
                form = self.rng.choice([visitor.page.forms[0]] * 5 + visitor.page.forms)
                for name in form.values.keys() & {"condition_1", "outcome_1", "outcome_2"}:
                    form.values[name] = self.rng.choice(self.rng.choice([TERMS, TEXTS]))
                fields = spoiled(form, self.rng)
                if "undo" in form.buttons and self.rng.random() < 0.5:
                    fields["undo"] = visitor.page.find(r'name="undo" value="(\w+)"')
                visitor.send(form, **fields)
                self.assertEqual(visitor.response.status_code, 200, fields)
            self.assertGreater(study.answers.count(), 10)
            self.assert_whole(study)
            self.assertTrue(Researcher(study).bundle())

    def test_in_a_participants_address_cookie_or_code(self):
        study = filtering_study()
        visitor = Visitor(study)
        client, before = visitor.client, all_rows()
        form = visitor.page.question.hidden
        for text in TEXTS:
            for response in (
                client.post(visitor.address, {**form, "lease": text, "vote": "1"}),
                client.post(f"/withdraw/{study.key}/", {**form, "code": text, "sure": "1"}),
                self.client.get(link_of(study), {"PROLIFIC_PID": text}),
                self.client.get(visitor.address, HTTP_COOKIE=f"crowdsite-{study.key}={text!a}"),
            ):
                self.assertIn(response.status_code, (200, 302, 400, 403))
        self.assertEqual(all_rows(), before)

    def test_in_a_study_file(self):
        researcher, made = Researcher().visit("/new/"), 0
        form = researcher.page.forms[-1]
        for _ in range(150 * ROUNDS):
            before, form.hidden["once"] = all_rows(), new_token()
            document = tomllib.loads(SHARED + self.rng.choice([MINING, FILTERING]))
            holder, key = self.rng.choice(list(places(document)))
            alike = [value for value in VALUES if type(value) is type(holder[key])]
            holder[key] = self.rng.choice(self.rng.choice([alike, alike, VALUES]))
            file = SimpleUploadedFile("study.toml", tomli_w.dumps(document).encode())
            with self.subTest(key=key, value=repr(holder[key])[:50]):
                researcher.address = "/new/"
                if researcher.send(form, file=file, way="file").address == "/new/":
                    self.assertIn('role="alert"', researcher.page.source)
                    self.assertEqual(all_rows(), before)
                    continue
                researcher.study = study = Study.objects.get()
                try:
                    made += 1
                    if not lifecycle.obstacles(study):
                        lifecycle.move(study, Study.State.OPEN, by="")
                        if (visitor := Visitor(study)).page.form_with("background"):
                            visitor.submit("background")
                    self.assertTrue(researcher.download("study.toml"))
                finally:
                    study.participants.all().delete()
                    study.delete()
        self.assertGreater(made, 20)

    def test_in_an_imported_list(self):
        for study in (mining_study(), filtering_study()):
            researcher, importer = Researcher(study), kinds.of(study).importer

            def count(study=study):
                study = Study.objects.get(pk=study.pk)
                terms = study.terms.filter(starting=True, merged_into=None)
                return (terms if study.kind == "mining" else items_of(study)).count()

            for _ in range(25 * ROUNDS):
                before, jobs = count(), set(Job.objects.values_list("pk", flat=True))
                researcher.open("upload").submit("text", **self.a_list())
                if form := researcher.page.form_with("seen"):
                    roles = form.hidden["seen"].split()[1:]
                    if roles and self.rng.random() < 0.5:
                        roles[0] = self.rng.choice([*importer.ROLES, self.rng.choice(TEXTS)])
                        researcher.send(form, role=roles)
                if form := researcher.page.form_with("seen"):
                    researcher.send(form, role=roles, leave_out="on", **{"import": "1"})
                job = Job.objects.exclude(pk__in=jobs).first()
                self.assertEqual(count() - before, job.result.get("added", 0) if job else 0)
            self.assertGreater(Job.objects.filter(study=study, state="done").count(), 3)
            self.assertTrue(researcher.bundle())

    def a_list(self):
        rng, width = self.rng, self.rng.randint(1, 4)
        names = ["id", "title", "abstract", "url", "term", "synonyms", "role", rng.choice(TEXTS)]
        rows = [rng.sample(names, width)]
        for _ in range(rng.randint(1, 4)):
            cells = (rng.choice([rng.choice(TEXTS), f"cell {rng.random()}"]) for _ in range(width))
            rows.append(list(cells)[: rng.choice([width, width, 1])])
        csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t")).writerows(rows)
        if rng.random() < 0.3:
            return {"text": text.getvalue()}
        content = text.getvalue().encode(rng.choice(["utf-8", "utf-16"]))
        name = rng.choice(["a.csv", "a.csv", "a.tsv", "a.ris", "a.xlsx", "\u202e<b>%s.txt"])
        return {"file": SimpleUploadedFile(name, content)}

    def test_in_a_researchers_forms_and_addresses(self):
        for study in (mining_study(), filtering_study()):
            for _ in range(3):
                visitor = Visitor(study).answer().answer()
            if study.kind == "mining":
                visitor.volunteer("nap", "dream")
            researcher, tried = Researcher(study), set()
            for address, _, page in list(crawl(researcher, study.get_absolute_url())):
                for form in page.forms:
                    action = form.attributes.get("action") or address
                    shape = (action.partition("?")[0], frozenset({*form.hidden, *form.values}))
                    if shape not in tried and action != "/sign-out/":
                        tried.add(shape)
                        for _ in range(3 * ROUNDS):
                            self.try_form(researcher, action, form)
                query = {name: self.rng.choice(TEXTS) for name in ("q", "page", "sort", "state")}
                if page.source:
                    self.assertLess(researcher.client.get(address, query).status_code, 500)
            self.assertGreater(len(tried), 15)

    def try_form(self, researcher, action, form):
        fields = spoiled(form, self.rng)
        send = getattr(researcher.client, form.attributes.get("method", "get"))
        if action.endswith("/erase/"):  # It rewrites SQLite's file, which no transaction allows.
            return
        with self.subTest(action, fields=repr(fields)[:1000]), transaction.atomic():
            # Nothing commits here, so the tasks that wait for a commit are run by hand.
            with TestCase.captureOnCommitCallbacks(execute=True):
                response = send(action, fields, follow=True)
            self.assertLess(response.status_code, 500)
            self.assertFalse(Ledger.behind().exists())
            self.assertFalse(Job.objects.exclude(state__in=["done", "failed"]).exists())
            for address, _ in response.redirect_chain[-1:]:
                self.assertLess(researcher.client.get(address).status_code, 500)
            transaction.set_rollback(True)
