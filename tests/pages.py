"""Reading pages, and filling in their forms as a browser without scripts would."""

import base64
import html
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser


@dataclass
class Form:
    attributes: dict
    hidden: dict = field(default_factory=dict)
    values: dict = field(default_factory=dict)
    """What the other fields hold when the page is shown."""
    options: dict = field(default_factory=dict)
    required: set = field(default_factory=set)
    buttons: set = field(default_factory=set)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.forms, self._select, self._area = source, [], None, None
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.forms.append(Form(attrs))
        if not self.forms:
            return
        form, name, kind = self.forms[-1], attrs.get("name"), attrs.get("type")
        if "required" in attrs:
            form.required.add(name)
        if tag == "select":
            self._select = name
        elif tag == "textarea":
            self._area, form.values[name] = name, ""
        elif tag == "option" and self._select:
            form.options.setdefault(self._select, []).append(attrs["value"])
            if "selected" in attrs:
                form.values[self._select] = attrs["value"]
        elif tag == "button" and name:
            form.buttons.add(name)
        elif tag == "input" and kind == "hidden":
            form.hidden[name] = attrs.get("value", "")
        elif tag == "input" and kind in ("radio", "checkbox"):
            form.options.setdefault(name, []).append(attrs.get("value", "on"))
            if "checked" in attrs:
                form.values[name] = attrs.get("value", "on")
        elif tag == "input" and name and kind != "file":
            form.values[name] = attrs.get("value", "")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._select = self._area = None

    def handle_data(self, data):
        if self._area:
            self.forms[-1].values[self._area] += data.removeprefix("\n")

    def form_with(self, name):
        return next(
            (f for f in self.forms if name in {*f.hidden, *f.values, *f.options, *f.buttons}), None
        )

    def buttons(self, label):
        """Each button with this label: its form, what pressing it adds, and the form's text."""
        for source in re.findall(r"<form.*?</form>", self.source, re.DOTALL):
            for found in re.findall(rf"<button([^>]*)>\s*{label}\s*</button>", source):
                page, given = Page(source), dict(re.findall(r'(\w+)="([^"]*)"', found))
                pressed = {given["name"]: html.unescape(given["value"])} if "name" in given else {}
                yield page.forms[0], pressed, page.text

    def button(self, label, beside=""):
        for form, pressed, text in self.buttons(label):
            if beside in text:
                return form, pressed
        raise AssertionError(f"No {label!r} beside {beside!r} in: {self.text}")

    @property
    def question(self):
        return next((form for form in self.forms if "data-question" in form.attributes), None)

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", self.source)).split())

    @property
    def text_with_figures(self):
        """An SVG figure holds its labels as text."""
        figures = (base64.b64decode(each) for each in re.findall(r'base64,([^"]*)', self.source))
        return " ".join([self.text, *(each.decode() for each in figures)])

    def find(self, pattern):
        match = re.search(pattern, self.source, re.DOTALL)
        return html.unescape(match[1]) if match else None

    @property
    def is_waiting(self):
        return "data-waiting" in self.source

    @property
    def is_finished(self):
        return "data-finished" in self.source

    @property
    def exit(self):
        return self.find(r'href="([^"]*)"[^>]*data-exit') or self.find(r"data-exit>([^<]*)</code>")

    @property
    def withdrawal_code(self):
        return self.find(r"data-withdrawal-code>([^<]*)<")
