"""What a study's terms are after the researchers' decisions, taken in order. Free of Django.

A decision is a list of steps. A step names its action in "do", and its term's id in "term".
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput

WAITING, APPROVED, MERGED, REJECTED = "waiting", "approved", "merged", "rejected"
LABELS = ("code", "category")


@dataclass(frozen=True)
class TermState:
    text: str
    status: str
    merged_into: int | None
    role: str
    starting: bool
    code: str = ""
    category: str = ""


def named_in(step: Plain) -> set[int]:
    return {step["term"], step.get("into") or step["term"]}


def root_of(term: int, merged_into: Callable[[int], int | None]) -> int:
    """The term that this one counts as, after every merge."""
    while (target := merged_into(term)) is not None:
        term = target
    return term


class TermStates(dict[int, TermState]):
    """By id.

    A new wording that a researcher gives a term begins as that term's synonym, and the rewording
    turns the two round. Without the rewording, the answers about it are thus about the old term.
    """

    def __init__(self, states: Mapping[int, TermState], reworded_from: Mapping[int, int]) -> None:
        super().__init__(states)
        self._reworded_from = reworded_from

    def take(self, step: Plain) -> None:
        """It changes nothing where it raises `BadInput`."""
        arguments = {name: value for name, value in step.items() if name not in ("do", "term")}
        getattr(self, f"_{step['do']}")(step["term"], **arguments)

    def _approve(self, term: int, text: str = "") -> None:
        if text:
            self._change(term, text=text)
        self._change(self._standing(term), status=APPROVED, merged_into=None)

    def _reject(self, term: int) -> None:
        self._change(self._standing(term), status=REJECTED, merged_into=None)

    def _role(self, term: int, role: str) -> None:
        self._change(self._standing(term), role=role)

    def _label(self, term: int, code: str, category: str) -> None:
        self._change(self._standing(term), code=code, category=category)

    def _merge(self, term: int, into: int) -> None:
        term = self._standing(term)
        if term not in self._chain(into):
            self._admit(into)
            self._change(term, status=MERGED, merged_into=(root := self._root(into)))
            self._change(root, **self._labels(term) | self._labels(root))
        elif term == into:
            self._approve(term)
        elif into in self._reworded_from or term in self._reworded_from:
            kept = {name: getattr(self[term], name) for name in ("role", *LABELS)}
            self._change(into, status=APPROVED, merged_into=None, **kept)
            self._change(term, status=MERGED, merged_into=into)
        else:
            raise BadInput(f"That wording already counts as “{self[term].text}”. Undo that first.")

    def _admit(self, term: int) -> None:
        """What a merge does to its target."""
        root = self._root(term)
        if self[root].status == REJECTED:
            raise BadInput(f"“{self[root].text}” is rejected. Undo that first.")
        self._change(root, status=APPROVED)

    def _list(self, term: int, text: str, role: str, **labels: str) -> None:
        """A term that is listed already keeps its wording and its role, and takes these labels."""
        state = self[term]
        if state.status == MERGED:
            raise BadInput(f"“{text}” already stands for “{self[self._root(term)].text}”.")
        if not (state.starting and state.status == APPROVED):
            self._change(term, text=text, status=APPROVED, role=role, starting=True)
        self._change(term, **labels)

    def _synonym(self, term: int, into: int) -> None:
        if self._root(term) == self._root(into):
            return
        if self[term].status != WAITING:
            raise BadInput(
                f"“{self[term].text}” cannot stand for “{self[into].text}”: it is a term already."
            )
        self._change(term, status=MERGED, merged_into=self._root(into), starting=True)

    def _become(self, term: int, text: str, status: str, into: int | None) -> None:
        """A decision of which only the outcome is known, as in a database of version 1."""
        if into is not None and term in self._chain(into):
            raise BadInput("Terms cannot count as each other in a circle.")
        self._change(term, text=text, status=status, merged_into=into)

    def _labels(self, term: int) -> dict[str, str]:
        """Those that it has."""
        return {name: text for name in LABELS if (text := getattr(self[term], name))}

    def _standing(self, term: int) -> int:
        """What is decided of a wording whose rewording is undone is decided of the old term."""
        while (old := self._reworded_from.get(term)) and self[term].merged_into == old:
            term = old
        return term

    def _chain(self, term: int | None) -> Iterator[int]:
        while term is not None:
            yield term
            term = self[term].merged_into

    def _root(self, term: int) -> int:
        return root_of(term, lambda each: self[each].merged_into)

    def _change(self, term: int, **values: object) -> None:
        self[term] = replace(self[term], **values)  # type: ignore[arg-type]
