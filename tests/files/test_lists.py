from unittest import TestCase

from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import ITEM_ROLES, TERM_ROLES, Layout, guess_layout

CLEAN = 'id,title,abstract\n007,Café,"Tea, and ""milk"""\n008,Müsli,“Oats”\n'
CLEAN_ITEMS = [("007", "Café", 'Tea, and "milk"'), ("008", "Müsli", "“Oats”")]


def sheet_of(content, name="list.csv"):
    return lists.read_sheet(content.encode() if isinstance(content, str) else content, name)


def items(content, name="list.csv"):
    sheet = sheet_of(content, name)
    return lists.read_items(sheet, guess_layout(sheet, ITEM_ROLES))


def titles(content, name="list.csv"):
    return [item.title for item in items(content, name).entries]


def terms(text):
    sheet = lists.pasted_sheet(text)
    return lists.read_terms(sheet, guess_layout(sheet, TERM_ROLES))


def blocked(reading):
    return {problem.line: problem.message for problem in reading.problems if problem.blocking}


class SavedFileTests(TestCase):
    def test_files_as_people_save_them_give_the_same_items(self):
        semicolons = 'id;title;abstract\n007;Café;"Tea, and ""milk"""\n008;Müsli;“Oats”\n'
        for content in (
            *(CLEAN.encode(code) for code in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
            *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n,,\n", ",\n")),
            semicolons,
            "sep=;\n" + semicolons,
            semicolons.replace(";", "\t"),
            "Our search, 2024\n\n" + CLEAN,
            CLEAN.replace("id,title,abstract", " Record_ID , TITLE , Abstract "),
            CLEAN.replace("008", "id,title,abstract\n008"),
        ):
            with self.subTest(content):
                reading = items(content)
                self.assertEqual([item[1:4] for item in reading.entries], CLEAN_ITEMS)
                self.assertEqual((len(reading.columns), reading.problems), (3, []))

    def test_lines_stay_whole(self):
        lines = ["Smith, John", '"Why me?" A survey', "Name, date, and place", 'צה"ל; a,b']
        text = "\n".join(lines)
        self.assertEqual([row.cells[0] for row in lists.pasted_sheet(text).rows], lines)
        self.assertEqual(titles(text, "list.txt"), lines)

    def test_one_column_is_not_split_at_punctuation(self):
        self.assertEqual(titles("Smith, John\nLee, Ann\n"), ["Smith, John", "Lee, Ann"])
        self.assertEqual(titles("title\n1,000 teas\n2,000 pies\n"), ["1,000 teas", "2,000 pies"])
        self.assertEqual(titles('Parkway\n"Inn, The"\nLodge\n'), ["Parkway", "Inn, The", "Lodge"])

    def test_cells_pasted_from_a_spreadsheet_keep_quotes_and_line_breaks(self):
        rows = lists.pasted_sheet('1\t"Two\r\nlines"\r\n2\t"Why?" he said\0\ud800\r\n').rows
        self.assertEqual(rows, [(1, ["1", "Two\nlines"]), (3, ["2", '"Why?" he said'])])

    def test_unreadable_files_name_the_cause(self):
        for content, cause in (
            ("\n ,, \n", "is empty"),
            ('id,title\n1,Tea\n2,"Milk\n3,Oats\n', "line 3: check the quotation marks"),
            ("<?xml version='1.0'?>\n<PubmedArticleSet>", "PubMed's XML"),
            ('[{"title": "Tea"}]', "JSON"),
            (CLEAN.encode("utf-16-le"), "UTF-8"),
            (b"a" * (100 * 2**20 + 1), "limit of 100 MB"),
            ("id,title" + ",x" * 500, "limit of 500 columns"),
            ("\n" * 3_000_001, "3,000,000 lines"),
            ("tea\n" * 200_001, "limit of 200,000 items"),
        ):
            with self.subTest(cause), self.assertRaisesRegex(BadInput, cause):
                items(content)


class LayoutTests(TestCase):
    def test_header_and_roles_are_guessed(self):
        for content, header, roles in (
            ("URL,Label,Title\nhttp://a.org,1,Tea\n", 0, "link kept title"),
            ("Shop,Street\nInn,1 High St\nSpa,2 Low Rd\nBar,3 Mid St\n", 0, "title kept"),
            ("Verdict,Dish,Price\nyes,Tea,1\nyes,Pie,2\n", 0, "kept title kept"),
            ("1,Tea,http://a.org\n2,Pie,http://b.org\n", None, "id title link"),
            ("Why tea?,question\nWhy pie?,question\n", None, "title kept"),
            ("Body\n\nKey\n\nLink\n", None, "title"),
            ("Our list\nTitle\nTea\n", 1, "title"),
            ("id,Email,Post\n1,a@example.org,Tea\n", 0, "id kept title"),
            ("id,title\n5,Tea\n5,Pie\n", 0, "kept title"),
        ):
            with self.subTest(content):
                layout = guess_layout(sheet_of(content), ITEM_ROLES)
                self.assertEqual(layout, (header, tuple(roles.split())))

    def test_rows_above_the_header_are_accounted_for(self):
        self.assertEqual(items("Our search\n\n" + CLEAN).skipped, [(1, ["Our search"])])

    def test_totals_and_backticks_are_skipped_but_an_item_called_total_is_not(self):
        self.assertEqual(items("title,price\nTea,2\nTotal,2\n").skipped, [(3, ["Total", "2"])])
        self.assertEqual(titles("```\nTea\n```\n"), ["Tea"])
        self.assertEqual(titles("Shell\nTotal\n"), ["Shell", "Total"])

    def test_chosen_layout_decides_what_is_shown_and_kept(self):
        sheet = sheet_of("title,note,note,,email\nTea,hot,old,x,a@example.org\n")
        reading = lists.read_items(sheet, Layout(0, ("title", "field", "kept", "kept", "ignore")))
        item = reading.entries[0]
        self.assertEqual(item.fields, {"note": "hot"})
        self.assertEqual(
            list(item.columns.items()),
            [("title", "Tea"), ("note", "hot"), ("note (2)", "old"), ("Column 4", "x")],
        )

    def test_layout_that_does_not_fit_is_refused(self):
        sheet = sheet_of("a,b\nc,d\n")
        for layout in (Layout(2, ("title", "id")), Layout(0, ("title",)), Layout(0, ("x", "id"))):
            with self.assertRaises(BadInput):
                lists.read_items(sheet, layout)
        reading = lists.read_items(sheet, Layout(0, ("title", "title")))
        self.assertEqual(blocked(reading), {2: "Only one column can be the title."})


class ItemTests(TestCase):
    def test_rows_that_cannot_be_imported_are_named(self):
        rows = ["1,Tea,", "1,Pie,", "2,,", f"3,{'t' * 1001},", f"4,,{'t' * 200_000}", "5,a,b,c"]
        reading = items("\n".join(["id,title,text", *rows, f"6,{'t' * 1000},"]))
        self.assertEqual([item.line for item in reading.entries], [2, 8])
        causes = ["another item, in row 2", "no title", "1,001", "limit is 50,000", "4 cells"]
        for line, cause in enumerate(causes, 3):
            self.assertIn(cause, blocked(reading)[line])

    def test_row_that_may_have_slipped_is_pointed_out(self):
        reading = items("id,title,notes\n1,Tea,\n2,Pie, hot,\n3,Jam,\n4,Oats\n5,Egg,\n")
        self.assertEqual([(p.line, p.blocking) for p in reading.problems], [(3, False), (5, False)])

    def test_duplicates_are_listed_and_stay(self):
        reading = items("id,title\n1,Green tea\n2,Pie\n3,GREEN  tea\n2,Pie\n")
        self.assertEqual((len(reading.entries), reading.duplicates), (4, [(4, 2), (5, 3)]))

    def test_only_http_and_https_become_links(self):
        links = ["HTTPS://a.org/x", "10.1000/a#b", "javascript:alert(1)", "//a.org", "http://"]
        reading = items("title,link\n" + "".join(f"Tea,{link}\n" for link in links))
        self.assertEqual(
            [item.link for item in reading.entries],
            ["HTTPS://a.org/x", "https://doi.org/10.1000/a%23b", "", "", ""],
        )
        self.assertEqual([problem.line for problem in reading.problems], [4, 5, 6])
        self.assertEqual([item.columns["link"] for item in reading.entries], links)


class TermTests(TestCase):
    def test_codes_and_categories_are_recognised_and_stay_text(self):
        for header in ("code\tterm\tcategory", "Item\tQuestion\tSubscale", "ID\tText\tDomain"):
            sheet = lists.pasted_sheet(f"{header}\n007\tnap\x1b\tNA\n1.10\trun\t\n8\tNap\tNA\n")
            reading = lists.read_terms(sheet, lists.guess_layout(sheet, lists.TERM_ROLES))
            found = [(row.text, row.code, row.category) for row in reading.entries]
            self.assertEqual(found, [("nap", "007", "NA"), ("run", "1.10", "")])
            self.assertIn("in row 2 too, without the code “8”", reading.problems[0].message)

    def test_terms_have_synonyms_and_roles(self):
        reading = terms(
            "Term\tSynonyms\tRole\ndrink  tea\tcuppa; Drink Tea, CUPPA\tOutcome\nrun\t\t"
        )
        self.assertEqual(
            reading.entries,
            [(2, "drink tea", ("cuppa",), "outcome", "", ""), (3, "run", (), "either", "", "")],
        )

    def test_roles_are_found_without_a_header(self):
        reading = terms("tired\tcondition\nnap\toutcome")
        self.assertEqual([term.role for term in reading.entries], ["condition", "outcome"])

    def test_case_and_spacing_make_no_new_term(self):
        reading = terms("café au lait\nCAFE\u0301\u00a0 au lait\nrun")
        self.assertEqual(reading.duplicates, [(2, 1)])

    def test_terms_that_cannot_be_imported_are_named(self):
        rows = ["tea\tcuppa\t", "cuppa\t\t", "nap\t\tsometimes", "\tjog\t", "x" * 201 + "\t\t"]
        reading = terms("\n".join(["term\tsynonyms\trole", *rows]))
        for line, cause in enumerate(["stands for “tea”", "role must be", "no term", "is 200"], 3):
            self.assertIn(cause, blocked(reading)[line])
