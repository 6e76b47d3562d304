"""How well moderation's suggestions and groups find model-written paraphrases.

python -m benchmarks.mining.merges
"""

import random
import time
from collections.abc import Sequence
from pathlib import Path

from mining.analysis import likeness
from mining.analysis.encoder import Encoder
from mining.analysis.likeness import Wording

ORDERS = 5
"""People may type the wordings in any order, so the groups are averaged over this many."""


def paraphrases() -> tuple[dict[str, str], dict[str, str]]:
    """Each wording with the term that it means, and each opposite with the term that it denies."""
    same, opposite = dict[str, str](), dict[str, str]()
    for line in Path(__file__).with_name("paraphrases.txt").read_text("utf-8").splitlines()[1:]:
        wordings, opposites = (side.split(" | ") for side in line.split(" ! "))
        same |= dict.fromkeys(wordings, wordings[0])
        opposite |= dict.fromkeys(opposites, wordings[0])
    return same, opposite


def measure(wordings: Sequence[Wording]) -> dict[str, str]:
    same, opposite = paraphrases()
    texts = {each.id: each.text for each in wordings}
    terms = [w._replace(counts_as=w.id) for w in wordings if same.get(w.text) == w.text]
    others = [w for w in wordings if same.get(w.text, w.text) != w.text]
    denials = [w for w in wordings if w.text in opposite]

    def offered(waiting: Sequence[Wording]) -> list[tuple[str, list[str]]]:
        found = zip(waiting, likeness.suggestions(waiting, terms, "en"), strict=True)
        return [(each.text, [texts[id_] for id_ in ids]) for each, ids in found]

    def grouped(waiting: Sequence[Wording], approved: Sequence[Wording]) -> list[tuple[str, str]]:
        groups = likeness.groups(waiting, approved, "en")
        return [(texts[id_], texts[group.head]) for group in groups for id_ in group.members]

    suggested = offered(others)
    orders = [random.Random(seed).sample(wordings, len(wordings)) for seed in range(ORDERS)]
    pairs = [pair for order in orders for pair in grouped(order, [])]
    wrong = sum(same.get(one, one) != same.get(other, other) for one, other in pairs)
    first = sum(found[:1] == [same[text]] for text, found in suggested)
    among = sum(same[text] in found for text, found in suggested)
    denied = sum(opposite[text] in found for text, found in offered(denials))
    joined = sum(opposite[text] == head for text, head in grouped(denials, terms))
    return {
        f"First suggestion right, of {len(others)} paraphrases": f"{first / len(others):.0%}",
        "Right one among the three": f"{among / len(others):.0%}",
        f"Groups, of {len(wordings)} wordings": f"{len(wordings) - len(pairs) / ORDERS:.0f}",
        "Members in a wrong group": f"{wrong / len(pairs):.1%}",
        f"Opposites offered their term, of {len(denials)}": str(denied),
        "Opposites grouped with it": str(joined),
    }


def main() -> None:
    texts = [text for side in paraphrases() for text in side]
    encoder, began = Encoder(), time.process_time()
    vectors = encoder.vectors(texts)
    print(f"{1000 * (time.process_time() - began) / len(texts):.1f} ms of CPU for each vector")
    spelled = [Wording(id_, text) for id_, text in enumerate(texts, 1)]
    meant = [each._replace(vector=vector) for each, vector in zip(spelled, vectors, strict=True)]
    by_spelling, by_meaning = measure(spelled), measure(meant)
    print("| | Spelling | With the model |\n| --- | --- | --- |")
    for name, figure in by_spelling.items():
        print(f"| {name} | {figure} | {by_meaning[name]} |")


if __name__ == "__main__":
    main()
