"""What a careless or hostile person might type, and a crawler that finds where they could."""

import re
from html import unescape
from urllib.parse import urljoin, urlsplit

from tests.pages import Page

TEXTS = [
    *("", " ", "\n", "\r\n.\r\n", "\t", "\0", "a\0b", "\x1b[2J", "\x85", "\u2028", "\ufeff"),
    *("0", "1", "-1", "2", "3", "7", "-0", "1.5", "1,5", "1e3", "1e999", "1e-999", "nan", "inf"),
    *("9" * 10, "9" * 30, "9" * 5000, "٣", "²", "½", "true", "on", "None", "null", "[]", "{}"),
    *("%s", "%(x)s", "100%", "{", "{x}", "{0}", "{count}", "{{ 7 }}", "{% x %}", "$a^$", "\\"),
    *("'", '"', "' OR 1=1 --", "=1+1", "<b>", "&amp;", "|", "a | | b", "a = 1", "a = 1/0", ":"),
    *("../../x", "javascript:alert(1)", "http://", "http://[", "https://a.example/\n"),
    *("ß" * 200, "İ" * 200, "\ufdfa" * 200, "🙂" * 200, "\u202eabc", "\u0301", "\uffff", "שלום"),
    *("x" * 81, "x" * 151, "x" * 201, "x" * 1001, "x y " * 600, "a\n" * 600),
]
VALUES = [
    *TEXTS,
    *(0, 1, -1, 2, 3, 4, 1000, 2**31, 2**63 - 1, 0.0, 0.5, 1.0, -0.5, 1e308, 5e-324),
    *(float("nan"), float("inf"), True, False),
    *([], [""], ["a"], ["a", "a"], ["a", "b"], [1], [[]], [{}], [{"text": 1}], {}, {"a": "b"}),
]
NOT_FOLLOWED = re.compile(r"/(static|try|export)/.|/try/|/sign-out/")


def crawl(person, start):
    """One page of each shape that can be reached from here, with its response."""
    waiting, seen = [start], set()
    while waiting:
        address = waiting.pop(0)
        shape = re.sub(r"(?<=[/-])\d+\b", "", urlsplit(address).path)
        if shape in seen or NOT_FOLLOWED.search(address) or not address.startswith(start):
            continue
        seen.add(shape)
        response = person.client.get(address)
        is_page = response["Content-Type"].startswith("text/html")
        page = Page(response.content.decode() if is_page else "")
        yield address, response, page
        for target in re.findall(r'(?:href|src|hx-get)="([^"#]+)', page.source):
            waiting.append(urljoin(address, unescape(target)))
