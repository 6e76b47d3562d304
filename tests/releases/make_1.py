"""Make the files in 1/, by running five small studies through release 1's own pages.

It runs against commit 45755ac, and refuses any other. All the answers are simulated: no person took
part. The studies are not marked as simulated, since a marked one can have no confirmation.

    git worktree add ../release-1 45755ac
    .venv/bin/python tests/releases/make_1.py ../release-1

Tokens and times differ on each run. The files stand for data that people have, so a failing test is
never a reason to make them again.

    data.zip     the data folder: the SQLite database and the uploads, without the secret key
    backup.zip   what `backup` wrote at the same moment
    SLUG.zip     each study's bundle, which also holds what release 1 said of it
    KIND.toml    a study file of each kind
    facts.json   row counts, the researcher's account, links, and what participants' browsers held
"""

# The imports of Crowdsite must wait until the release's checkout is on the path.
# ruff: noqa: E402

import io
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import django
import tomli_w
from PIL import Image

COMMIT = "45755ac"
OUT = Path(__file__).resolve().parent / "1"

if __name__ != "__main__" or len(sys.argv) != 2:
    sys.exit(__doc__)
CHECKOUT = Path(sys.argv[1]).resolve()
GIT = ["git", "-C", CHECKOUT, "describe", "--always", "--dirty", "--exclude=*", "--abbrev=40"]
FOUND = subprocess.run(GIT, capture_output=True, text=True).stdout
if not FOUND.startswith(COMMIT) or "dirty" in FOUND:
    sys.exit(f"{CHECKOUT} is not an unchanged checkout of {COMMIT}.")

DATA = tempfile.TemporaryDirectory(prefix="crowdsite-")
for variable in list(os.environ):
    if variable in ("DATABASE_URL", "REDIS_URL") or variable.startswith(("CROWDSITE_", "CELERY_")):
        del os.environ[variable]
os.environ.update(
    CROWDSITE_DATA=DATA.name,
    CROWDSITE_URL="http://testserver",
    DJANGO_SETTINGS_MODULE="crowdsite.settings",
)
sys.dont_write_bytecode = True
sys.path.insert(0, str(CHECKOUT))
django.setup()

from crowdsite.studies.enrolment import find_browser
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection

from crowdsite.studies import first_account
from crowdsite.studies.models import Lease, Study
from mining import keys
from tests.site import PASSWORD, Person, Researcher, Visitor, link_of

USERNAME = "researcher"
SIMULATED = "Every answer in this study is simulated."
PROLIFIC = {
    "platform": "prolific",
    "cost_per_answer": 0.0125,
    **{
        f"exit_{how}": f"https://prolific.example/complete?cc={how.upper()}"
        for how in ("finished", "no_work", "declined", "failed")
    },
}
TRUE, FALSE = (("feel tired",), ("drink coffee",)), (("have a headache",), ("drink tea",))
RULES = [{"if": list(a), "then": list(b)} for a, b in (TRUE, FALSE)]
RECORD = (
    "TY  - JOUR\r\nID  - {0:03}\r\nTI  - Generated paper {0}\r\nAB  - Größe {0}, “quoted”.\r\n"
    "PY  - 2020\r\nKW  - one\r\nKW  - two\r\nER  - \r\n"
)

chance = random.Random(1)
facts = {"commit": COMMIT, "mid_sitting": {}, "finished": {}, "shared": {}}


class Owner(Researcher):
    """The site's first account."""

    def __init__(self):
        Person.__init__(self)
        self.visit(f"/first/{first_account.token()}/")
        self.submit("username", username=USERNAME, password1=PASSWORD, password2=PASSWORD)

    def _show(self, response, address):
        super()._show(response, address)
        refusal = self.page.find(r'class="[^"]*\berror\b[^"]*"[^>]*>(.*?)</')
        assert response.status_code == 200 and not refusal, (address, refusal)
        return self

    def create(self, slug, **document):
        title = f"{slug.replace('-', ' ').capitalize()} (simulated)"
        document |= {"slug": slug, "title": title, "instructions": SIMULATED, "seed": 7}
        file = SimpleUploadedFile("study.toml", tomli_w.dumps(document).encode())
        self.visit("/new/").send(self.page.forms[-1], way="file", file=file)
        self.study = Study.objects.get(slug=slug)
        return self.study

    def decide(self, term, **fields):
        self.post("mining:moderate", term=self.study.terms.get(text=term).pk, **fields)

    def freeze(self, people):
        slugs = [keys.to_slug(keys.decode(rule.key)) for rule in self.study.listed_rules.all()]
        self.open("mining:confirm", query="?rule=" + "&rule=".join(slugs))
        self.submit("people", people=people)
        return link_of(self.study, "confirm")

    def share(self):
        self.post("share")
        facts["shared"][self.study.slug] = link_of(self.study, "results")


class Respondent(Visitor):
    """Has the habit TRUE and not FALSE. Of the items, every third meets all the criteria."""

    arrived = 0

    def __init__(self, study, address=None, attentive=True):
        Respondent.arrived += 1
        query = f"?PROLIFIC_PID={self.arrived:024x}" * (study.platform == "prolific")
        super().__init__(address=(address or link_of(study)) + query)
        self.study, self.attentive = study, attentive
        if self.page.form_with("background"):
            self.submit("background", about_1=chance.choice(["Under 30", "30 or over"]))

    @property
    def held(self):
        return Lease.objects.get(token=self.lease)

    @property
    def number(self):
        token = self.client.cookies[f"crowdsite-{self.study.key}"].value
        return find_browser(token).participant.number

    def choices(self):
        if self.held.purpose == "attention":
            wanted = self.held.wording["wanted"]
            return {"option": str(wanted if self.attentive else int(not wanted))}
        if self.study.kind == "filtering":
            item, criterion, _ = map(int, self.held.question.split(":"))
            passes = item % 3 != criterion
            return {"vote": str(chance.choice([3, 3, 2, 2, 1]) * (1 if passes else -1))}
        if self.is_open_question:
            terms = {"condition_1": "feel tired", "outcome_1": "drink coffee"}
            return {**terms, "frequency": "6", "confidence": "4"}
        said = {"frequency": chance.choice("677")}
        if "confidence" in self.page.question.options:
            said["confidence"] = chance.choice("455" if self.rule == TRUE else "001")
        return said

    def answer(self, **fields):
        return self.send(self.page.question, **self.choices() | fields)

    def until(self, wanted):
        while not wanted(self):
            self.answer() if self.held.purpose == "attention" else self.skip()
        return self

    def hold(self, name):
        """Leave the question on the screen, filled in and not sent."""
        facts["mid_sitting"][name] = {
            **self.browser(),
            "action": self.page.question.attributes["action"],
            "hidden": self.page.question.hidden,
            "filled": self.choices(),
        }

    def keep_code(self):
        facts["finished"][self.study.slug] = {
            **self.browser(),
            "code": self.page.withdrawal_code,
            "withdraw_at": f"/withdraw/{self.study.key}/",
            "exit": self.page.exit,
        }

    def withdraw(self):
        code = self.page.withdrawal_code
        self.visit(f"/withdraw/{self.study.key}/").submit("code", code=code)
        assert "have been deleted" in self.submit("sure", sure="1").page.text

    def browser(self):
        return {
            "study": self.study.slug,
            "participant": self.number,
            "address": self.address,
            "cookies": {name: cookie.value for name, cookie in self.client.cookies.items()},
        }


def mishaps(owner):
    """An undo, a skip, two failed checks, and people who are left out, erased and withdrawn."""
    study = owner.study
    hesitant = Respondent(study)
    while not hesitant.page.form_with("undo"):
        hesitant.answer()
    hesitant.undo().answer().until(lambda each: each.held.purpose == "question").skip().finish()
    assert Respondent(study, attentive=False).finish().page.exit == PROLIFIC["exit_failed"]
    owner.post("decide", Respondent(study).finish().number, decision="leave_out")
    owner.post("erase", Respondent(study).finish().number)
    Respondent(study).finish().withdraw()


def running_habits(owner):
    study = owner.create(
        "running-habits",
        kind="mining",
        terms=[
            {"text": "feel cold", "role": "condition"},
            {"text": "go for a walk", "role": "outcome", "synonyms": ["take a stroll"]},
        ],
        rules=RULES,
        questions=7,
        attention_checks=2,
        budget=1000,
        background=["Age? | Under 30 | 30 or over"],
        wording={"ask_open": "Complete the sentence with a habit of your own."},
        mining={"support": 0.1, "confidence": 0.4, "open_share": 0.3},
        **PROLIFIC,
    )
    owner.post("move", state="open")
    typed = ["sing", "hum", "buy cheap watches", "have a cuppa", "put on jumpr", "tak a bth"]
    for outcome in [*typed, "sing", "whistle", "sit in a café"]:
        Respondent(study).volunteer("feel cold", outcome).finish()
    owner.decide("sing", action="approve")
    owner.decide("hum", action="approve")
    owner.decide("buy cheap watches", action="reject")
    owner.decide("have a cuppa", text="drink tea")
    owner.decide("put on jumpr", text="put on a jumper")
    owner.decide("tak a bth", text="take a bth")
    owner.decide("take a bth", text="take a bath")
    owner.decide("whistle", action="reject")
    owner.decide("whistle", action="undo")
    mishaps(owner)
    for _ in range(4):
        Respondent(study).finish()
    Respondent(study).finish().keep_code()
    link = owner.freeze(people=12)
    for _ in range(3):
        Respondent(study, link).finish()
    owner.share()

    def is_closed(each):
        return each.held.purpose == "question" and not each.is_open_question

    Respondent(study).answer().until(is_closed).hold("closed question")
    Respondent(study).answer().until(lambda each: each.is_open_question).hold("open question")
    checked = Respondent(study).answer().answer()
    assert checked.held.purpose == "attention"
    checked.hold("attention check")
    confirming = Respondent(study, link).answer()
    confirming.until(lambda each: each.held.purpose == "confirm").hold("confirmation")


def confirmed_habits(owner, slug, places, people):
    mining = {"support": 0.1, "confidence": 0.4, "open_share": 0}
    study = owner.create(slug, kind="mining", rules=RULES, questions=4, mining=mining)
    owner.post("move", state="open")
    for _ in range(6):
        Respondent(study).finish()
    link = owner.post("move", state="closed").freeze(places)
    for _ in range(people):
        Respondent(study, link).finish()
    if people < places:
        Respondent(study, link).answer()  # And never comes back.
        owner.post("mining:steer", action="end")


def running_pictures(owner):
    practice = {"practice": True, "explanation": "It is plainly round."}
    study = owner.create(
        "running-pictures",
        kind="filtering",
        items=[{"id": f"{n:03}", "title": f"Picture {n}"} for n in range(1, 31)],
        criteria=[{"text": "Is it round?", "guidance": "Ovals count."}, "Is it nice?"],
        known=[
            {"item": 3, "criterion": 1, "answer": "yes", **practice},
            # Item 6's is wrong, and is corrected below.
            *({"item": n, "criterion": 1, "answer": "no"} for n in (1, 4, 6)),
        ],
        questions=9,
        attention_checks=2,
        filtering={"known_percent": 30},
        **PROLIFIC,
    )
    for number in range(1, 31):
        if number <= 3 or number % 3 == 0:
            Image.new("RGB", (24, 16), (8 * number, 90, 160)).save(png := io.BytesIO(), "PNG")
            picture = SimpleUploadedFile("picture.png", png.getvalue())
            owner.open("filtering:edit-item", number).submit("title", picture=picture)
    owner.post("move", state="open")
    for _ in range(5):
        Respondent(study).finish()
    owner.open("filtering:reword", 2).submit("text", text="Is it brightly coloured?")
    mishaps(owner)
    for _ in range(4):
        Respondent(study).finish()
    assert study.answers.filter(lease__question__startswith="6:1:", correct=False).exists()
    owner.open("filtering:item", 6).submit("known-1-answer", **{"known-1-answer": "yes"})
    owner.post("filtering:override", 29, decision="kept", reason="Seen at full size.")
    Respondent(study).finish().keep_code()

    def has_image(each):
        return each.held.purpose == "question" and "<img" in each.page.source

    Respondent(study).answer().answer().until(has_image).hold("vote")
    Respondent(study).hold("practice")


def audited_abstracts(owner):
    study = owner.create(
        "audited-abstracts",
        kind="filtering",
        criteria=["Is it a trial?", "Is it about adults?"],
        platform="team",
        questions=8,
    )
    records = "".join(map(RECORD.format, [*range(1, 41), 1]))
    owner.open("upload").submit("text", file=SimpleUploadedFile("search.ris", records.encode()))
    roles = owner.page.form_with("seen").hidden["seen"].split()[1:]
    assert "Added 40 items" in owner.submit("seen", role=roles, **{"import": "1"}).page.text
    owner.open("recruit").submit("names", names="\n".join(f"Reader {n}" for n in range(1, 8)))
    owner.post("move", state="open")
    links = [link.get_absolute_url() for link in study.links.filter(purpose="personal")]
    readers = [Respondent(study, link).finish() for link in links[:6]]
    for reader in readers[:3]:
        reader.submit("more", more="1").finish()
    owner.post("filtering:override", 1, decision="kept", reason="The full text says otherwise.")
    owner.post("filtering:override", 3, decision="rejected", reason="Retracted.")
    owner.open("filtering:confirm").submit("kept")
    while item := owner.page.find(r"data-judged>Generated paper (\d+)"):
        owner.submit("yes", **{"no" if int(item) % 3 else "yes": item})
    owner.submit("end", end="1").share()
    readers[3].submit("more", more="1").answer().hold("second sitting by a personal link")
    facts["unused_personal_link"] = links[6]


def save(owner):
    OUT.mkdir(exist_ok=True)
    for owner.study in Study.objects.order_by("pk"):
        (OUT / f"{owner.study.slug}.zip").write_bytes(owner.download("bundle.zip"))
        if owner.study.slug.startswith("running"):
            (OUT / f"{owner.study.kind}.toml").write_bytes(owner.download("study.toml"))
            bonuses = owner.download("prolific-bonuses.csv").decode()
            facts.setdefault("bonuses", {})[owner.study.slug] = bonuses.split()
    owner.client.logout()
    call_command("backup", OUT / "backup.zip")
    (OUT / "backup.zip").chmod(0o644)

    tables = connection.introspection.table_names()
    connection.close()
    with closing(sqlite3.connect(settings.SQLITE_FILE)) as database:
        database.execute("VACUUM")
        rows = {t: database.execute(f'SELECT COUNT(*) FROM "{t}"').fetchone()[0] for t in tables}
    with zipfile.ZipFile(OUT / "data.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for path in [settings.SQLITE_FILE, *sorted(settings.MEDIA_ROOT.rglob("*.jpg"))]:
            archive.write(path, path.relative_to(settings.DATA))
    facts.update(
        researcher={"username": USERNAME, "password": PASSWORD},
        studies=list(Study.objects.order_by("pk").values_list("slug", flat=True)),
        rows=rows,
    )
    (OUT / "facts.json").write_text(json.dumps(facts, indent=1) + "\n", encoding="utf-8")


with DATA:
    call_command("upgrade")
    the_owner = Owner()
    running_habits(the_owner)
    confirmed_habits(the_owner, "confirmed-habits", places=20, people=20)
    confirmed_habits(the_owner, "ended-habits", places=20, people=6)
    running_pictures(the_owner)
    audited_abstracts(the_owner)
    save(the_owner)
    connection.close()
