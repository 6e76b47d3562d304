"""A researcher who imports searches through the pages."""

import re
from dataclasses import astuple

from django.core.files.uploadedfile import SimpleUploadedFile

from crowdsite.files.references.citation import Reference
from crowdsite.files.references.writing import Record, ris_of
from crowdsite.studies.models import Study
from filtering.models import items_of
from filtering.results import sources
from tests.site import Researcher


def paper(name, text="", title="{} and the length of sleep in adults", **changes):
    """Papers of one name are one paper, unless the changes say otherwise."""
    page = 100 * sum(map(ord, name))
    cited = Reference((f"{name}son, A", "Roy, B"), "2021", "Rest", "4", "2", f"{page}-{page + 9}")
    return Record(
        "", title.format(name), text, "", cited._replace(type="journal article", **changes)
    )


def shouted(name, **changes):
    """As another database writes it."""
    return paper(name, title=f"{name.upper()} AND THE LENGTH OF SLEEP IN ADULTS.", **changes)


def ris(*records, name="search.ris"):
    records = [paper(each) if isinstance(each, str) else each for each in records]
    return SimpleUploadedFile(name, b"".join(ris_of(records)))


class Reviewer(Researcher):
    def upload(self, *files):
        return self.open("upload").submit("text", file=list(files))

    def confirm(self, **fields):
        roles = re.findall(r'<option value="(\w+)" selected>[^<]*</option>', self._table())
        return self.press("Import", role=roles, **fields)

    def _table(self):
        return self.page.source.partition('class="sheet"')[2].partition("</table>")[0]

    def search(self, source, *records, **fields):
        self.upload(ris(*records, name=f"{source}.ris")).confirm(**fields)
        assert "Added" in self.page.text, self.page.text
        return self

    @property
    def fresh(self):
        return Study.objects.get(pk=self.study.pk)

    def counts(self):
        """By source: duplicates, unusable, removed by hand, to screen."""
        found = sources.by_source(sources.by_search(self.fresh))
        return {source: astuple(counts) for source, counts in found.items()}

    def screened(self):
        return [item.title.split()[0] for item in items_of(self.fresh)]
