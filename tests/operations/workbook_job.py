"""An import for a real worker. `Site.call` runs this beside a site."""

from crowdsite.studies.design.importing import Staged
from crowdsite.studies.models import Study
from crowdsite.studies.workers import jobs
from tests.files.workbooks import xlsx


def start():
    study = Study.objects.get()
    token = Staged.of(study, "a.xlsx", [xlsx(List={"A1": "title", "A2": "Tea"})]).token
    layout = {"tab": "", "header": 0, "roles": ["title"]}
    jobs.start(study, "import", token=token, **layout, keep_repeats=False, by="")
