"""A study in which simulated participants and researchers do careless things, in a random order.

It knows the site only by its pages and files, and keeps its own account of what each person has
sent. So it runs against Django's test client, and against real servers too.
"""

import html
import random
import re
from collections import Counter
from dataclasses import dataclass, field

from crowdsite.studies import kinds
from crowdsite.studies.operations import demos
from tests.journeys.invariants import COST, EXITS, Invariants
from tests.site import Person, Visitor

TYPED = [f"zq{letter}x" for letter in "abcdefgh"]
"""Words that appear nowhere else, so that a page can be searched for them."""
NEW_WORDINGS = [f"zq{letter}y" for letter in "abcd"]
TEAM = ("A", "B", "C")
MOST_ROUNDS = 300


def demo(kind, *, team=False, budget=None, seed=1):
    """The demo study, paid and with checks. A team gets a list that it can finish."""
    document = {**demos.example(kinds.KINDS[kind]), "slug": f"careless-{seed}", "seed": seed}
    document |= {"questions": 6, "attention_checks": 2, "cost_per_answer": float(COST)}
    if team:
        return {**document, "items": document["items"][:4]}
    return {**document, "platform": "prolific", **EXITS, **({"budget": budget} if budget else {})}


@dataclass
class Worker:
    """A participant, and what the site should have of them."""

    name: str
    address: str
    is_attentive: bool
    tabs: list = field(default_factory=list)
    leases: dict = field(default_factory=dict)
    """By token: the fields of a standing answer, or "skipped" or "undone"."""
    typed: set = field(default_factory=set)
    exit: str | None = None
    erased: str = ""
    """Once they are: "on record" or "wholly"."""

    @property
    def answers(self):
        return [sent for sent in self.leases.values() if isinstance(sent, dict)]


class CarelessStudy(Invariants):
    """`world` gives `browser()`, `researcher()`, `settle()`, `let_time_pass()` and `check()`."""

    def __init__(self, test, world, document, seed):
        self.test, self.world, self.draw = test, world, random.Random(seed)
        self.kind, self.is_team = document["kind"], "platform" not in document
        self.home, self.items = f"/studies/{document['slug']}/", len(document.get("items", ()))
        self.owner, self.people, self.did = world.researcher(), [], Counter()
        self.old_tabs, self.is_confirming, self.final = [], False, None
        self.seen, self.last_page, self.last_decided = {}, None, None
        self.shared = self._address(self.page("export/").press("Make a link"))[0]
        self.entrances = self._address(self.page("recruit/"))[:1]
        if self.is_team:
            self.entrances = self._address(self.owner.submit("names", names="\n".join(TEAM)))[1:]

    def run(self, steps):
        self.check()
        self.wander(steps)
        self.bring_to_an_end()
        if self.kind == "mining":
            self.confirm(steps // 3)
        self.check_pay()
        report = self.get("export/report.html").decode()
        self.test.assertNotIn("has not closed", report)
        return self.did

    def wander(self, steps):
        acts = {self.act_as_participant: 14, self.arrive: 2, self.act_as_researcher: 6}
        acts |= {self.world.let_time_pass: 0.5, self.withdraw: 0.5, self.erase: 0.2}
        for _ in range(steps):
            self.draw.choices(list(acts), list(acts.values()))[0]()
            self.check()

    # Participants

    def present(self):
        return [each for each in self.people if not each.erased]

    def arrive(self):
        if self.is_team and not self.is_confirming:
            if len(self.people) == len(TEAM):
                return None
            name, address = TEAM[len(self.people)], self.entrances[len(self.people)]
        else:
            name = f"p{len(self.people)}"
            address = f"{self.entrances[0].partition('?')[0]}?PROLIFIC_PID={name}"
        client = self.world.browser()
        if self.present() and self.draw.random() < 0.2:
            self.did["shared a browser"] += 1
            client = self.present()[-1].tabs[0].client
        tab = Visitor(address=address, agree=False, client=client)
        if not (form := tab.page.form_with("visit")):
            return None
        for _ in range(self.draw.choice((1, 1, 2))):
            tab.other_tab().send(form)
        if "/take/" not in tab.visit(address).address:
            return None
        self.people.append(person := Worker(name, address, self.draw.random() < 0.85, [tab]))
        self.look(person, tab)
        return person

    def act_as_participant(self):
        if not self.present():
            return
        person = self.draw.choice(self.present()[-4:])
        tab = self.draw.choice(person.tabs)
        acts = {self.answer: 12, self.skip: 2, self.undo: 2, self.come_back: 1, self.new_tab: 1}
        self.draw.choices(list(acts), list(acts.values()))[0](person, tab)
        self.look(person, tab)

    def answer(self, person, tab):
        if not (form := tab.page.question):
            return tab.submit("more", more="1") if tab.page.form_with("more") else tab.refresh()
        lease, earlier = tab.lease, tab.other_tab()
        sent = self._choices(person, tab)
        text = tab.send(form, **sent).page.text
        if lease in person.leases:
            self.did["answered an ended question"] += 1
            if person.leases[lease] not in (sent, "undone"):
                self.test.assertIn("was not saved", text)
        elif "no longer being asked" not in text:
            person.leases[lease] = sent
        if self.draw.random() < 0.15:
            self.did["repeated"] += 1
            earlier.send(form, **sent)
        return None

    def _choices(self, person, tab):
        options = tab.page.question.options
        sent = {
            name: self.draw.choice([each for each in options[name] if each]) for name in options
        }
        if tab.is_check:
            sent["option"] = str(tab.told if person.is_attentive else int(not tab.told))
        elif "vote" in sent and self.draw.random() < 0.8:
            sent["vote"] = "3" if sum(map(ord, "".join(tab.pair))) % 3 else "-3"
        elif tab.is_open_question:
            words = self.draw.sample([*TYPED, *NEW_WORDINGS[:1], "feel tired", "drink tea"], 2)
            person.typed.update(words)
            sent |= {"condition_1": words[0], "outcome_1": words[1]}
            if self._mean_the_same(words):
                sent["outcome_1"] = f"zq{self.did.total()}z"
                person.typed.add(sent["outcome_1"])
        return sent

    def _mean_the_same(self, words):
        terms = {term["id"]: term for term in self.bundle.decisions["terms"]}
        roots = [self._root(terms, t) for t in terms.values() if t["text"] in words]
        return len(roots) == 2 and roots[0] == roots[1]

    def skip(self, person, tab):
        if tab.page.question and "skip" in tab.page.question.buttons:
            lease = tab.lease
            if not (tab.skip().page.question and tab.lease == lease):
                self.did["skipped"] += 1
                person.leases.setdefault(lease, "skipped")

    def undo(self, person, tab):
        lease = tab.page.find(r'name="undo" value="(\w+)"')
        if lease and "can no longer be undone" not in tab.undo().page.text:
            self.did["undid"] += 1
            person.leases[lease] = "undone"

    def come_back(self, person, tab):
        tab.visit(person.address)

    def new_tab(self, person, tab):
        person.tabs = [*person.tabs[-2:], tab.other_tab().refresh()]

    def look(self, person, tab):
        """At the page that this person has just been given."""
        person.exit = tab.page.exit or person.exit
        self.last_page = (person, tab.page) if tab.page is not self.seen.get(id(tab)) else None
        self.seen[id(tab)] = tab.page

    def withdraw(self):
        codes = [(p, tab.page.withdrawal_code) for p in self.present() for tab in p.tabs]
        if not (codes := [pair for pair in codes if pair[1]]) or self._is_last_of_team():
            return
        person, code = self.draw.choice(codes)
        person.erased = self.draw.choice(("on record", "on record", "wholly"))
        address = re.search(r"/withdraw/\w+/", "".join(t.page.source for t in person.tabs))[0]
        page = Person(self.world.browser()).visit(address).submit("code", code=code)
        choice = {"record_too": "1"} if person.erased == "wholly" else {}
        for tab in (page.other_tab(), page):
            self.test.assertRegex(
                tab.press("Delete my answers", **choice).page.text, "been (del|tak)"
            )
        self.did["withdrew"] += 1

    def _is_last_of_team(self):
        return self.is_team and len(self.present()) < 2

    # Researchers

    def page(self, path):
        return self.owner.visit(self.home + path)

    def get(self, path):
        response = self.owner.client.get(self.home + path)
        self.test.assertEqual((path, response.status_code), (path, 200))
        return response.getvalue()

    def _address(self, tab):
        found = re.findall(r'readonly value="https?://[^/]*([^"]*)"', tab.page.source)
        return list(map(html.unescape, found))

    def act_as_researcher(self):
        path, labels = self.draw.choice(self._choices_of_researchers())
        if self.old_tabs and self.draw.random() < 0.3:
            tab, labels = self.old_tabs.pop(self.draw.randrange(len(self.old_tabs)))
        else:
            tab = self.page(path).other_tab()
            self.old_tabs = [*self.old_tabs[-5:], (tab.other_tab().refresh(), labels)]
        buttons = [(label, *each) for label in labels for each in tab.page.buttons(label)]
        if not buttons:
            return
        label, form, pressed, _ = self.draw.choice(buttons)
        fields = {**pressed, **self._entries(label, form)}
        for each in self.draw.choice(([tab], [tab], [tab.other_tab(), tab])):
            self.test.assertIn(each.send(form, **fields).response.status_code, (200, 404, 409))
        self.did[label] += 1
        if "data-stale" in tab.page.source:
            self.did["met a stale form"] += 1
            if tab.response.status_code == 409 and self.draw.random() < 0.5:
                tab.press("Apply mine all the same")

    def _choices_of_researchers(self):
        shared = [
            ("history/", ["Undo"]),
            ("history/", ["Undo"]),
            ("participants/", ["Leave out", "Put back"]),
            ("", ["Pause", "Resume"]),
            ("", ["Resume"]),
            ("design/settings/", ["Save"]),
        ]
        if self.kind == "mining":
            queue = ("new-terms/", ["Approve", "Reject", "Count it as this", "Undo"])
            terms = ("design/terms/?q=zq", ["Set", "Reject", "Count it as this", "Add the term"])
            return [*shared, *[queue] * 4, terms, terms]
        item = f"items/{self.draw.randint(1, min(self.items, 6))}/"
        return [
            *shared,
            *[(item, ["Keep it", "Reject it", "Remove the override", "Save the answers"])] * 3,
            ("review/", ["Keep it", "Reject it"]),
            (f"design/criteria/{self.draw.randint(1, 3)}/", ["Clarify it", "Replace it"]),
        ]

    def _entries(self, label, form):
        choose, number = self.draw.choice, self.did.total()
        known = {n: choose(form.options[n]) for n in form.options if n.endswith("-answer")}
        field = "wording" if "head" in form.hidden else "text"
        thresholds = {"support": choose(("0.03", "0.05"))}
        return {
            "Count it as this": {field: choose([*TYPED, *NEW_WORDINGS * 2, "drink tea"])},
            "Add the term": {"text": choose(NEW_WORDINGS), "synonyms": choose(["", *TYPED])},
            "Set": {"role": choose(("either", "condition", "outcome"))},
            "Save": thresholds
            if self.kind == "mining"
            else {"sureness": choose(("quick", "standard"))},
            "Save the answers": known,
            "Keep it": {"reason": f"Reason {number}"},
            "Reject it": {"reason": f"Reason {number}"},
            "Clarify it": {"guidance": f"Guidance {number}"},
            "Replace it": {"text": f"Question {number}?"},
        }.get(label, {})

    def erase(self):
        if not self.present() or self._is_last_of_team():
            return
        person = self.draw.choice(self.present())
        person.erased = self.draw.choice(("on record", "wholly"))
        choice = {"keep_record": "on"} if person.erased == "on record" else {}
        tab = self.page(f"participants/{self.numbers()[person.name]}/erase/")
        tab.press("Erase for good", **choice)
        self.did["erased"] += 1

    # The end

    def state(self):
        return self.page("").page.find(r'</bdi> <span class="badge (\w+)')

    def sit_to_the_end(self, person):
        tab = person.tabs[-1].visit(person.address)
        for _ in range(MOST_ROUNDS):
            before = tab.page
            if tab.page.is_waiting:
                self.world.let_time_pass()
            elif not (tab.page.question or tab.page.form_with("more")):
                break
            self.answer(person, tab)
            self.world.settle()
            self.look(person, tab)
            if before.is_finished and tab.page.is_finished:
                break
        self.look(person, tab)
        self.test.assertTrue(tab.page.is_finished, tab.page.text)

    def bring_to_an_end(self):
        if self.state() == "paused":
            self.owner.press("Resume")
        for _ in range(MOST_ROUNDS):
            self.world.settle()
            newcomer = self.arrive() if self.state() == "open" else None
            for person in [newcomer] if newcomer else self.present():
                self.sit_to_the_end(person)
            self.check()
            if not newcomer and self.state() == "closed":
                break
            if not newcomer and not self.present():
                break
        self.test.assertEqual(self.state(), "closed")
        if self.kind == "filtering" and "nothing is left" in self.owner.page.text:
            self.test.assertNotIn(
                "pending", {row["decision"] for row in self.bundle.rows("results")}
            )

    def confirm(self, steps):
        rules = re.findall(r'name="rule" value="([^"]*)"', self.page("confirm/").page.source)
        self.page("confirm/?rule=" + "&rule=".join(rules[:4])).submit("people", people=10)
        self.entrances, self.is_confirming = self._address(self.owner), True
        self.wander(steps)
        while person := self.arrive():
            self.sit_to_the_end(person)
        if "End it, and show" in self.page("confirm/").page.text:
            self.owner.press("End it, and show the verdicts")
        self.check()
        self.final = self.bundle.decisions["confirmation"]["last_answer"]
        self.test.assertIsNotNone(self.final)
        self.wander(steps)
        self.bring_to_an_end()
