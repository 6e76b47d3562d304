"""A researcher's repeated or stale form does no harm."""

import re

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from crowdsite.studies.models import Link, Role, Study
from tests.site import Researcher, SiteTest, Visitor, at_once, filtering_study, mining_study

STALE = "This changed while your page was open"


def twice(person, label, beside="", **fields):
    """Both halves of a double click, of which the browser shows the second."""
    second = person.other_tab()
    person.press(label, beside, **fields)
    return second.press(label, beside, **fields)


class EveryForm(SiteTest):
    def test_each_researchers_form_that_posts_is_guarded(self):
        unguarded = {
            path.name
            for path in (settings.ASSETS / "templates").rglob("*.html")
            for form in re.findall(r'<form method="post".*?</form>', path.read_text(), re.DOTALL)
            if path.parent.name not in ("participants", "steps") and "{% guard" not in form
        }
        # About an account and not a study. A token's name keeps it from being made twice.
        own = {"account.html", "create.html", "password.html", "sign_in.html", "site.html"}
        self.assertEqual(unguarded, own)


class Repeats(SiteTest):
    def test_remove_save_clone_and_create_act_once(self):
        researcher = Researcher(study := filtering_study(launch=False, items=3))
        self.assertIn(
            "done once", twice(researcher.open("filtering:items"), "Remove", "Item 1").page.text
        )
        twice(researcher.open("filtering:new-item"), "Save", title="Added")
        self.assertEqual(
            [str(each) for each in study.all_items.order_by("number")],
            ["Item 2", "Item 3", "Added"],
        )
        self.assertIn("(copy)", twice(researcher.open("design"), "Clone").page.text)
        twice(researcher.visit("/new/"), "Create the study", title="New", kind="mining")
        self.assertEqual(Study.objects.count(), 3)

    def test_clicks_that_arrive_together_act_once(self):
        researcher = Researcher(filtering_study()).open("design")
        form, _ = researcher.page.button("Clone")
        action = form.attributes["action"]
        replies = at_once(*[lambda: researcher.client.post(action, form.hidden)] * 4)
        self.assertEqual(
            (len({each["Location"] for each in replies}), Study.objects.count()), (1, 2)
        )

    def test_a_second_import_shows_the_first(self):
        researcher = Researcher(study := filtering_study(items=1))
        researcher.open("upload").submit("text", text="One\nTwo")
        other = researcher.other_tab().refresh()
        for page in (twice(researcher, "Import", role="title").page, other.press("Import").page):
            self.assertIn("Added 2 items", page.text)
        self.assertEqual(study.all_items.count(), 3)

    def test_a_corrected_file_of_the_same_name_and_size_is_no_repeat(self):
        researcher = Researcher().visit("/new/")
        for title in ("One", "Two", "Two"):
            file = SimpleUploadedFile("a.toml", f'kind = "mining"\ntitle = "{title}"'.encode())
            researcher.other_tab().press("Read the file", file=file)
        self.assertCountEqual([study.title for study in Study.objects.all()], ["One", "Two"])

    def test_deleting_or_erasing_twice_ends_on_the_same_page(self):
        researcher = Researcher(study := filtering_study())
        Visitor(study)
        self.assertEqual(
            twice(researcher.open("erase", 1), "Erase for good").response.status_code, 200
        )
        self.assertEqual(
            twice(researcher.open("delete"), "Delete for good", slug=study.slug).address, "/"
        )

    def test_a_refused_form_is_refused_again_and_a_corrected_one_acts(self):
        researcher = Researcher(filtering_study(launch=False, items=0)).open("design")
        self.assertIn("Add some items", twice(researcher, "Launch").page.text)
        form = researcher.open("basics").page.form_with("title")
        for title in ("One", "Two"):
            researcher.send(form, title=title, shown="")
        self.assertEqual(Study.objects.get().title, "Two")


class StaleTabs(SiteTest):
    def test_removing_a_removed_item_removes_no_other(self):
        researcher = Researcher(study := filtering_study(launch=False, items=3))
        stale = researcher.open("filtering:items").other_tab().refresh()
        researcher.press("Remove", "Item 1")
        self.assertIn("no longer there", stale.press("Remove", "Item 1").page.text)
        self.assertEqual(study.all_items.count(), 2)

    def test_a_deleted_studys_form_does_not_act_on_a_new_one_at_its_address(self):
        Visitor(study := filtering_study(slug="pilot"))
        stale = Researcher(study).open("erase", 1)
        stale.other_tab().post("delete", slug="pilot")
        Visitor(new := filtering_study(slug="pilot"))
        new.memberships.create(user=stale.user, role=Role.OWNER)
        self.assertIn("no longer there", stale.press("Erase for good").page.text)
        self.assertEqual(new.participants.count(), 1)

    def test_a_form_keeps_its_item_when_the_numbers_move(self):
        researcher = Researcher(study := filtering_study(launch=False, items=3))
        editing = researcher.other_tab().open("filtering:edit-item", 2)
        deciding = researcher.other_tab().open("filtering:item", 2)
        researcher.open("filtering:items").press("Remove", "Item 1")
        editing.press("Save", title="Edited")
        deciding.press("Keep it", reason="Mine")
        items = study.all_items.order_by("number").values_list("title", "override")
        self.assertEqual(list(items), [("Edited", "kept"), ("Item 3", "")])

    def test_older_settings_revert_nothing_and_keep_the_input(self):
        researcher = Researcher(mining_study()).open("settings")
        stale = researcher.other_tab().refresh()
        researcher.press("Save", support="0.1", screen="")
        stale.press("Save", approve_after="4")
        self.assertRegex(stale.page.text, rf"{STALE}.*\(support\)0.030.1.*have typed it4")
        self.assertIsNone(Study.objects.get().mining.approve_after)
        stale.press("Apply mine all the same")
        setup = Study.objects.get().mining
        self.assertEqual((setup.support, setup.screen, setup.approve_after), (0.1, False, 4))

    def test_a_form_that_came_back_with_an_error_is_still_known_to_be_stale(self):
        researcher = Researcher(mining_study()).open("basics")
        stale = researcher.other_tab().refresh()
        researcher.press("Save", title="Newer")
        self.assertIn(
            STALE, stale.press("Save", questions="0").press("Save", questions="5").page.text
        )

    def test_a_drafts_tab_is_told_what_the_launch_has_locked(self):
        researcher = Researcher(mining_study(launch=False)).open("basics")
        researcher.other_tab().press("Launch")
        self.assertRegex(
            researcher.press("Save", language="de").page.text, "locked now, and cannot be applied"
        )
        self.assertEqual(Study.objects.get().language, "en")

    def test_a_colleagues_decision_is_not_overturned_unseen(self):
        study = filtering_study()
        first, second = (Researcher(study).open("filtering:item", 1) for _ in range(2))
        first.press("Keep it", reason="On topic")
        second.press("Reject it", reason="Too old")
        self.assertRegex(second.page.text, f"{STALE}.*kept: On topic.*Too old")
        self.assertEqual(study.all_items.get(number=1).override, "kept")
        self.assertEqual(
            second.press("Apply mine all the same").address,
            "http://testserver" + first.url("filtering:item", 1),
        )
        self.assertEqual(study.all_items.get(number=1).override, "rejected")

    def test_approving_a_term_that_was_merged_meanwhile_asks_first(self):
        Visitor(study := mining_study(terms=["sing"])).volunteer("feel cold", "hum")
        researcher = Researcher(study).open("mining:queue")
        stale = researcher.other_tab().refresh()
        researcher.post("mining:moderate", term=study.terms.get(text="hum").pk, text="sing")
        self.assertIn("counts as “sing”", stale.press("Approve", "hum").page.text)
        stale.press("Apply mine all the same").press("Undo", "Approved “hum”").press(
            "Undo", "“hum”"
        )
        self.assertEqual(study.terms.get(text="hum").status, "waiting")

    def test_undoing_an_approval_never_lifts_a_later_rejection(self):
        Visitor(study := mining_study(terms=["sing"])).volunteer("feel cold", "hum")
        stale = Researcher(study).open("mining:queue").press("Approve", "hum")
        Researcher(study).open("mining:terms").press("Reject", "hum")
        self.assertRegex(stale.press("Undo").page.text, f"{STALE}.*Rejected “hum”")
        stale.press("Apply mine all the same")
        self.assertEqual(study.terms.get(text="hum").status, "rejected")

    def test_state_links_roles_and_people_are_checked_too(self):
        study = filtering_study(launch=False)
        Researcher(study, Role.VIEWER)
        researcher = Researcher(study).open("design")
        launch = researcher.other_tab().refresh()
        researcher.press("Launch")
        Visitor(study)
        for page, label, beside, fields in (
            ("recruit", "Replace this link with a new one", "", {}),
            ("team", "Save", "user0", {"role": "2"}),
            ("participants", "Leave out", "", {}),
        ):
            stale = researcher.open(page).other_tab().refresh()
            researcher.press(label, beside, **fields)
            token = study.links.get(purpose=Link.Purpose.OPEN).token
            self.assertIn(STALE, stale.press(label, beside).page.text)
            self.assertEqual(study.links.get(purpose=Link.Purpose.OPEN).token, token)
        researcher.press("Close")
        self.assertIn(STALE, launch.press("Launch").page.text)
        self.assertEqual(Study.objects.get().state, "closed")
