"""Each kind's example as an open study, beside a finished twin with simulated answers."""

from crowdsite.analysis import Plain
from crowdsite.studies import kinds
from crowdsite.studies.design import lifecycle, studyfile
from crowdsite.studies.log.ledger import set_state
from crowdsite.studies.models import Study
from crowdsite.studies.results.recomputing import recompute

TWIN_SEED = 1


def example(kind: kinds.Kind) -> Plain:
    return studyfile.parse(kind.example.read_bytes(), kind.example.name)


def add_demos() -> None:
    for kind in kinds.KINDS.values():
        slug, document = kind.example.stem, example(kind)
        if not Study.objects.filter(slug=slug).exists():
            study = studyfile.create({**document, "slug": slug})
            recompute(study)
            lifecycle.move(study, Study.State.OPEN, by="")
        # A twin that is still a draft was interrupted while it was being filled.
        Study.objects.filter(slug=f"{slug}-simulated", simulated=True, launched=None).delete()
        if not Study.objects.filter(slug=f"{slug}-simulated").exists():
            title = f"{document['title']} (simulated)"
            twin = studyfile.create(
                {**document, "slug": f"{slug}-simulated", "title": title, "seed": TWIN_SEED}
            )
            twin.simulated = True
            twin.save(update_fields=["simulated"])
            kind.simulate_example(twin)
            set_state(twin, Study.State.CLOSED, ending=Study.Ending.BY_HAND)
