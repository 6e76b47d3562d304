"""Imports for a real worker or web process. `Site.call` runs these beside a site."""

from django.contrib.auth.models import User

from benchmarks.load import world
from crowdsite.studies.design import previewing
from crowdsite.studies.design.importing import Staged
from crowdsite.studies.models import Study
from crowdsite.studies.workers import jobs
from tests.files.workbooks import xlsx


def start():
    study = Study.objects.get()
    token = Staged.of(study, "a.xlsx", [xlsx(List={"A1": "title", "A2": "Tea"})]).token
    layout = {"tab": "", "header": 0, "roles": ["title"]}
    jobs.start(study, "import", token=token, **layout, keep_repeats=False, by="")


def stage_long_list():
    """Three hundred records, of which the last repeats the first."""
    User.objects.create_superuser(world.USER, password=world.PASSWORD)
    text = "word " * (previewing.LONG_BYTES // 1400)
    rows = (f"Paper {n},{n} {text},10.5555/{n}" for n in [*range(299), 0])
    content = "\n".join(["title,abstract,doi", *rows]).encode()
    return Staged.of(Study.objects.get(slug="screen"), "long.csv", [content]).token
