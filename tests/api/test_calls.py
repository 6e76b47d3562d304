"""What the API's routes do, also when they are sent twice or wrongly."""

import json
from functools import partial
from unittest import mock

from django.db import connection
from django.test.utils import CaptureQueriesContext

from crowdsite.studies import tasks
from crowdsite.studies.models import Job, Study
from crowdsite.studies.results import exporting
from crowdsite.studies.views.api import work
from filtering.models import searches_of
from tests.api.calling import Script
from tests.filtering.test_review import review_study
from tests.site import (
    Researcher,
    SiteTest,
    Visitor,
    at_once,
    filtering_study,
    mining_study,
    scores_stopped,
)

ITEMS = [
    {"id": "007", "title": "=1+1", "text": "NA"},
    {"id": 8, "title": "שלום", "fields": {"a": "b"}},
]


class Studies(SiteTest):
    def test_the_same_file_makes_one_study_unless_another_is_asked_for(self):
        script, document = Script(), {"kind": "mining", "title": "Tea"}
        at_once(*[partial(script.call, "POST", "studies", 'kind = "review"\ntitle = "Twice"')] * 3)
        self.assertEqual(Study.objects.count(), 1)
        slugs = [script.create(document), script.create(document)]
        slugs += [script.create(document, **{"Idempotency-Key": "2"}), Script().create(document)]
        self.assertEqual(slugs, ["tea", "tea", "tea-2", "tea-3"])
        self.assertEqual([len(page) for page in script.pages("studies", 2)], [2, 1])

    def test_a_refusal_is_json_and_names_the_field(self):
        script = Script(filtering_study(launch=False, criteria=0))
        for method, path, body, expected in (
            (
                "POST",
                "/api/v1/studies",
                'kind = "mining"\ntitle = "T"\nquestions = 0',
                (422, "questions"),
            ),
            ("POST", "/api/v1/studies", 'kind = "mining"\ntitel = "T"', (422, "titel")),
            ("POST", "/api/v1/studies", "{}", (422, "body")),
            ("POST", "/api/v1/studies", "kind", (422, None)),
            *(
                ("POST", "/api/v1/studies", f'kind = "mining"\ntitle = "T"\n{more}', (422, field))
                for more, field in (
                    ('terms = ["a", { text = "b", code = 7 }]', "terms[1].code"),
                    ('terms = ["a", "A"]', "terms[1]"),
                    ('questionnaire = [{ text = "a", type = "x" }]', "questionnaire[0].type"),
                    ("mining.support = 5", "mining.support"),
                    ("quotas.arm = { a = 1 }", "quotas.arm"),
                )
            ),
            ("POST", "launch", None, (422, None)),
            ("POST", "items", [ITEMS[0], {"title": "x" * 1001}], (422, "[1].title")),
            ("POST", "items", [{"title": "a\0"}], (422, "[0].title")),
            ("POST", "items", [{"titel": "x"}], (422, "[0].titel")),
            (
                "POST",
                "items",
                [{"title": "x", "reference": {"year": [1]}}],
                (422, "[0].reference.year"),
            ),
            ("POST", "items", ["x"], (422, "[0]")),
            ("POST", "items", ITEMS[0], (422, "body")),
            ("POST", "items", '[{"title": "\\ud800"}]', (422, "body")),
            ("POST", "items?source=%00", [], (422, "source")),
            ("POST", "links", {"names": ["A", " "]}, (422, "names[1]")),
            ("POST", "links", "{", (422, "body")),
            ("POST", "links", " " * 3_000_000, (413, None)),
            ("POST", "review/1", {"decision": "keep", "raeson": "x"}, (422, "raeson")),
            ("GET", "items?page=2", None, (422, "page")),
            ("GET", "answers?cursor=1", None, (422, "cursor")),
            ("POST", "review/1", {"decision": "perhaps"}, (422, "decision")),
            ("POST", "review/1", {"decision": "keep"}, (422, "reason")),
            ("POST", f"review/{10**30}", {"decision": "keep"}, (404, None)),
            ("GET", "items?limit=0", None, (422, "limit")),
            ("GET", "answers?cursor=x", None, (422, "cursor")),
            ("GET", "terms", None, (404, None)),
            ("GET", "items/", None, (404, None)),
            ("GET", "exports/nothing.csv", None, (404, None)),
            ("DELETE", "items", None, (405, None)),
        ):
            with self.subTest(path=path, body=body):
                self.assertEqual(script.refused(method, path, body), expected)
        self.assertEqual(len(script.get("items")["items"]), 6)
        with (
            mock.patch("crowdsite.studies.participants.pay.totals", side_effect=KeyError),
            self.assertLogs(),
        ):
            self.assertEqual(script.refused("GET", "progress"), (500, None))

    def test_a_name_has_one_link_however_often_it_is_sent(self):
        script = Script(filtering_study(platform="team"))
        first = script.post("links", {"names": ["Lab A", "lab  a"]})["links"]
        both = script.post("links", {"names": ["Lab B", "LAB A"]})["links"]
        self.assertEqual((first, script.get("links")["links"]), (both[1:], both[::-1]))
        self.assertTrue(Visitor(address=first[0]["link"]).page.question)

    def test_every_export_is_the_pages_own_file(self):
        Visitor(study := mining_study(questions=2)).finish()
        researcher = Researcher(study)
        script = Script(study, user=researcher.user)
        files = {each["name"]: each["url"] for each in script.get("exports")["exports"]}
        self.assertLessEqual({"bundle.zip", "report.html", "identities.csv"}, files.keys())
        wanted = researcher.download("answers.csv")
        self.assertEqual(b"".join(script.call("GET", files["answers.csv"])), wanted)
        with mock.patch.object(exporting, "ROWS_AT_ONCE", 0), scores_stopped():
            job = script.get(files["answers.csv"])
            self.assertEqual(
                (job["state"], script.get(files["answers.csv"])["id"]), ("waiting", job["id"])
            )
        tasks.sweep()
        self.assertEqual(
            b"".join(script.call("GET", script.get(job["url"])["result"]["file"])), wanted
        )


class Lists(SiteTest):
    def test_items_are_stored_as_given_and_only_once(self):
        script = Script(study := filtering_study(items=1))
        nameless = [{"title": "No id"}] * 2
        self.assertEqual(script.post("items?source=Lab", ITEMS + nameless)["result"]["added"], 3)
        self.assertEqual(script.post("items", nameless + ITEMS)["result"]["added"], 0)
        _, first, second, _ = script.get("items")["items"]
        self.assertEqual([first, second], [first | ITEMS[0], second | ITEMS[1] | {"id": "8"}])
        self.assertEqual(searches_of(study).filter(source__in=["Lab", "API"]).count(), 1)
        self.assertEqual(script.post("items", "\ufeff" + json.dumps(ITEMS))["result"]["added"], 0)
        changed = [{"title": "New"}, {"id": "007", "title": "Other"}]
        self.assertEqual(script.refused("POST", "items", changed), (422, "[1].id"))
        twin = script.post("items", [ITEMS[0] | {"id": "9"}])["result"]
        self.assertEqual(
            (twin["duplicates"], script.get("items")["items"][-1]["duplicate_of"]), (1, 2)
        )
        self.assertEqual(len(script.get("results")["results"]), 4)
        self.assertEqual(list((study.uploads / "incoming").iterdir()), [])

    def test_long_lists_are_jobs_that_take_turns(self):
        script = Script(filtering_study(items=1))
        with mock.patch.object(work, "SMALL_LIST", 0), scores_stopped():
            replies = [script.call("POST", "items", each) for each in (ITEMS[:1], ITEMS[:1], ITEMS)]
        first, repeat, second = (each.json()["url"] for each in replies)
        self.assertEqual(({each.status_code for each in replies}, first), ({202}, repeat))
        work.jobs.run(replies[-1].json()["id"])
        self.assertEqual(script.get(second)["state"], "waiting")
        tasks.sweep()
        tasks.sweep()
        self.assertEqual([script.get(each)["result"]["added"] for each in (first, second)], [1, 1])

    def test_lists_sent_at_once_all_arrive_once(self):
        script = Script(filtering_study(items=1))
        lists = [
            [{"id": str(n), "title": f"T{n}"} for n in range(k, k + 3)] for k in (10, 10, 11, 12)
        ]
        at_once(*(partial(script.post, "items", each) for each in lists))
        for _ in lists:
            tasks.sweep()
        self.assertEqual(
            set(Job.objects.filter(name="import").values_list("state", flat=True)), {"done"}
        )
        self.assertEqual(
            sorted(each["id"] for each in script.get("items")["items"][1:]),
            ["10", "11", "12", "13", "14"],
        )

    def test_terms_and_their_moderation(self):
        script = Script(study := mining_study(terms=["feel tired"]))
        tea = {"text": "drink tea", "synonyms": ["tea, please"], "role": "outcome", "code": "007"}
        added = [script.post("terms", [tea, "Feel  tired"])["result"]["added"] for _ in range(2)]
        self.assertEqual((added, (last := script.get("terms")["terms"][-1]) | tea), ([1, 0], last))
        self.assertEqual(
            script.refused("POST", "terms", ["a", {"text": "b", "role": "x"}]), (422, "[1].role")
        )
        Visitor(study).volunteer("yawn", "have a cuppa")
        yawn, cuppa = (
            f"moderation/{each['term']}" for each in script.get("moderation")["moderation"]
        )
        for _ in range(2):
            script.post(yawn, {"decision": "approve"})
            merged = script.post(cuppa, {"decision": "merge", "into": "Drink tea"})
        self.assertEqual((merged["counts_as"], study.decisions.count()), ("drink tea", 3))
        self.assertEqual(script.get("moderation")["moderation"], [])
        self.assertIn(
            (["yawn"], ["drink tea"]),
            [(r["if"], r["then"]) for r in script.get("results")["results"]],
        )
        self.assertEqual(script.refused("POST", yawn, {"decision": "reject"}), (409, None))
        self.assertEqual(
            script.post(yawn, {"decision": "reject", "overrule": True})["status"], "rejected"
        )

    def test_pages_stay_whole_while_answers_arrive(self):
        for study in (mining_study(questions=6), filtering_study(questions=6)):
            script, key = Script(study), "rule" if study.kind == "mining" else "item"
            Visitor(study).finish()
            before, seen = script.get("results")["results"], {"answers": [], "results": []}
            visitor = Visitor(study)
            for name, rows in seen.items():
                for page in script.pages(name, 1 + len(before) // 3 if name == "results" else 4):
                    rows += page
                    if visitor.page.question:
                        visitor.answer(vote="-3", confidence="0")
            numbers, keys = (
                [row["answer"] for row in seen["answers"]],
                [r[key] for r in seen["results"]],
            )
            self.assertEqual(numbers, list(range(1, max(len(numbers), 6) + 1)))
            stayed = {r[key] for r in before} & {r[key] for r in script.get("results")["results"]}
            self.assertEqual((len(keys), stayed - set(keys)), (len(set(keys)), set()))

    def test_answers_are_those_of_the_export_and_go_on_from_a_cursor(self):
        researcher = Researcher(study := filtering_study())
        script, visitor = Script(study), Visitor(study).answer(vote="-2")
        first, (exported,) = script.get("answers"), researcher.table("answers.csv")
        del exported["not_counted"]
        texts = {
            n: "" if v is None else str(v).replace("False", "false")
            for n, v in first["answers"][0].items()
        }
        self.assertEqual(texts, exported)
        since = f"answers?cursor={first['cursor']}"
        self.assertEqual(script.get(since), {"answers": [], "cursor": "1", "more": False})
        visitor.undo().answer()
        with CaptureQueriesContext(connection) as queries:
            self.assertEqual([row["answer"] for row in script.get(since)["answers"]], [2])
        self.assertNotIn("storedresults", str(queries.captured_queries))
        self.assertEqual(
            [row["answer"] for row in script.get("answers?undone=true")["answers"]], [1]
        )


class Deciding(SiteTest):
    def test_an_item_that_nobody_settled(self):
        script = Script(study := filtering_study(items=3))
        script.post("close")
        self.assertEqual(
            [[e["item"] for e in page] for page in script.pages("review", 2)], [[1, 2], [3]]
        )
        for _ in range(2):
            script.post("review/2", {"decision": "keep", "reason": "Seen it"})
        self.assertEqual(study.decisions.count(), 1)
        self.assertEqual(
            script.refused("POST", "review/2", {"decision": "reject", "reason": "No"})[0], 409
        )
        self.assertEqual([each["item"] for each in script.get("review")["review"]], [1, 3])
        self.assertEqual(script.get("results")["results"][1]["decision"], "kept")

    def test_a_teams_votes_stay_blind_and_its_conflicts_are_settled(self):
        study = review_study()
        one, other = Script(study), Script(study)
        for _ in range(2):
            one.post("votes", {"item": 1, "vote": "include", "note": "private"})
        self.assertEqual(
            [(row["vote"], row["note"]) for row in other.get("answers")["answers"]], [(None, None)]
        )
        self.assertEqual(one.refused("POST", "review/1", {"decision": "keep"})[0], 409)
        self.assertEqual(
            one.refused("POST", "votes", {"item": 1, "stage": 2, "vote": "include"})[0], 409
        )
        for slip, field in (({"stge": 2}, "stge"), ({"item": True}, "item")):
            vote = {"item": 1, "vote": "exclude"} | slip
            self.assertEqual(other.refused("POST", "votes", vote), (422, field))
        other.post("votes", {"item": 1, "vote": "exclude"})
        (conflict,) = one.get("review")["review"]
        self.assertIn(f"{other.user.username}: exclude", conflict["why"])
        settled = [one.post("review/1", {"decision": "keep"}) for _ in range(2)]
        self.assertEqual((settled[0], study.answers.count()), (settled[1], 3))
        full_text = {"item": 1, "stage": 2, "vote": "exclude"}
        self.assertEqual(one.refused("POST", "votes", full_text), (422, "reason"))
        for script in (one, other):
            script.post("votes", full_text | {"reason": "Wrong population"})
        self.assertEqual(one.get("results")["results"][0]["reason"], "Wrong population")
