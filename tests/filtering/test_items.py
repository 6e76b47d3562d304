"""Importing, showing and changing items."""

import io
from unittest import mock

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from PIL import Image

from crowdsite.studies.design import making
from crowdsite.studies.models import Study
from filtering.design import importer
from filtering.models import Item, items_of
from tests.site import Researcher, SiteTest, Visitor, filtering_study

TABLE = (
    "My list\r\n\r\nID;Title;Abstract;decision\r\n"
    "007;Café;First;mine\r\n008;Tea;Second;=1+1\r\n009;tea;second;x\r\n"
)


def png(size=(40, 30)):
    Image.new("RGBA", size, "red").save(buffer := io.BytesIO(), "PNG")
    return SimpleUploadedFile("picture.png", buffer.getvalue())


def titles():
    return list(items_of(Study.objects.get()).values_list("title", flat=True))


class Importing(SiteTest):
    def setUp(self):
        super().setUp()
        self.study = filtering_study(launch=False, items=0)
        self.researcher = Researcher(self.study)

    def upload(self, content=TABLE, name="list.csv"):
        file = SimpleUploadedFile(name, content.encode("cp1252"))
        return self.researcher.open("upload").submit("text", file=file)

    def send(self, **fields):
        roles = self.researcher.page.form_with("seen").hidden["seen"].split()[1:]
        return self.researcher.submit("seen", **{"role": roles, **fields})

    def test_the_preview_shows_the_reading_and_stores_nothing(self):
        text = self.upload().page.text
        for part in ("2 new items", "row 1 (“My list”)", "Row 6 repeats row 5"):
            self.assertIn(part, text)
        self.assertFalse(Item.objects.exists())

    def test_own_ids_and_columns_come_back_in_the_export(self):
        self.upload()
        self.assertIn("Added 2 items", self.send(**{"import": "1"}).page.text)
        rows = self.researcher.table("results.csv")
        self.assertEqual(
            [(row["id"], row["Title"], row["decision"], row["decision (yours)"]) for row in rows],
            [("007", "Café", "pending", "mine"), ("008", "Tea", "pending", "=1+1")],
        )
        self.assertEqual(list((self.study.uploads / "incoming").iterdir()), [])

    def test_a_correction_is_shown_before_it_is_imported(self):
        self.upload()
        self.send(role=["ignore", "text", "title", "ignore"], **{"import": "1"})
        self.assertEqual(titles(), [])
        self.send(keep_repeats="on", **{"import": "1"})
        self.assertEqual(titles(), ["First", "Second", "second"])

    def test_the_header_can_be_corrected(self):
        self.upload("Title\nOther\n")
        self.send(header="none")
        self.send(**{"import": "1"})
        self.assertEqual(titles(), ["Title", "Other"])

    def test_unusable_rows_are_left_out_only_on_request(self):
        self.upload("id,title\n1,One\n2,\n3,Three\n")
        self.assertIn("Row 3: It has no title", self.send(**{"import": "1"}).page.text)
        self.assertEqual(titles(), [])
        self.send(leave_out="on", **{"import": "1"})
        self.assertEqual(titles(), ["One", "Three"])

    def test_an_import_that_fails_halfway_adds_nothing_and_can_be_repeated(self):
        self.upload()
        with (
            mock.patch.object(importer.jobs, "commit", side_effect=OSError),
            self.assertLogs(level="ERROR"),
        ):
            self.assertIn("Nothing was imported", self.send(**{"import": "1"}).page.text)
        self.assertEqual(titles(), [])
        self.upload()
        self.send(**{"import": "1"})
        self.assertEqual(titles(), ["Café", "Tea"])

    def test_an_unreadable_file_names_its_cause(self):
        self.assertIn("quotation marks", self.upload('title,text\n"a,b\nc"d,e\n').page.text)

    def test_items_added_to_a_finished_study_open_it_again(self):
        self.researcher.open("filtering:new-item").submit("title", title="First")
        self.researcher.post("move", state="open").post(
            "filtering:override", 1, decision="kept", reason="Known."
        )
        self.assertEqual(Study.objects.get().state, "closed")
        self.researcher.open("upload").submit("text", text="Second, with a comma\nfirst")
        self.send(**{"import": "1"})
        self.assertEqual(
            (titles(), Study.objects.get().state), (["First", "Second, with a comma"], "open")
        )
        self.assertEqual(Visitor(self.study).pair[0], "Second, with a comma")


class Changing(SiteTest):
    def test_removing_from_a_draft_keeps_numbers_and_known_answers_in_step(self):
        known = [{"item": 3, "criterion": 2, "answer": "no"}]
        study = filtering_study(launch=False, items=3, known=known)
        researcher = Researcher(study).open("filtering:items").press("Remove", "Item 1")
        researcher.post("filtering:criteria", remove=study.all_criteria.get(number=1).pk)
        rows = researcher.table("results.csv")
        self.assertEqual(
            [(r["item"], r["title"], r["decision"]) for r in rows],
            [("1", "Item 2", "pending"), ("2", "Item 3", "rejected")],
        )

    def test_after_launch_nothing_is_removed_and_a_seen_item_is_not_changed(self):
        study = filtering_study(items=1)
        Visitor(study)
        researcher = Researcher(study)
        researcher.post("filtering:items", remove=study.all_items.get().pk)
        self.assertIn("locked since the launch", researcher.page.text)
        self.assertIn(
            "have seen this item", researcher.post("filtering:edit-item", 1, title="New").page.text
        )
        self.assertEqual(titles(), ["Item 1"])

    def test_an_image_is_served_only_to_the_studys_people(self):
        study = filtering_study(items=1)
        researcher = (
            Researcher(study)
            .open("filtering:edit-item", 1)
            .submit("title", picture=png((3000, 30)))
        )
        visitor = Visitor(study)
        address = visitor.page.find(r'<img src="([^"]+)"')
        image = Image.open(io.BytesIO(b"".join(visitor.client.get(address).streaming_content)))
        self.assertEqual((image.format, image.width), ("JPEG", 1400))
        for client in (Client(), Visitor(filtering_study()).client):
            self.assertEqual(client.get(address).status_code, 404)
        clone = making.clone(study)
        self.assertTrue((clone.uploads / "images" / f"{clone.all_items.get().image}.jpg").exists())
        self.assertIn(".jpg", researcher.page.source)

    def test_what_is_not_a_whole_image_or_a_web_link_is_refused(self):
        researcher = Researcher(filtering_study(items=1))
        for fields, message in (
            ({"picture": SimpleUploadedFile("a.png", b"<svg onload='x'/>")}, "not a whole JPEG"),
            ({"picture": SimpleUploadedFile("a.png", png().read()[:-40])}, "not a whole JPEG"),
            ({"link": "javascript:alert(1)"}, "must start with https://"),
        ):
            self.assertIn(
                message,
                researcher.open("filtering:new-item")
                .submit("title", title="T", **fields)
                .page.text,
            )
        self.assertEqual(titles(), ["Item 1"])
