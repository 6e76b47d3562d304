"""The parts of filtering that the shared app uses."""

from dataclasses import replace
from pathlib import Path

from crowdsite.studies import kinds
from filtering import inputs, review_inputs
from filtering.asking import phrases, questions
from filtering.design import contents, importer, review, texts
from filtering.models import REVIEW
from filtering.results import coding, exports, pages, planning, review_exports, review_pages
from filtering.simulation import demo, simulator

kinds.register(
    kinds.Kind(
        name="filtering",
        label="Screening",
        pitch="The items that meet all of your criteria, by a crowd’s votes: recipes, places",
        phrases=phrases.PHRASES,
        example=Path(__file__).parent / "design" / "recipes.toml",
        simulate_example=demo.simulate,
        questions=questions,
        inputs=inputs,
        contents=contents,
        importer=importer,
        exports=exports,
        pages=pages,
        planning=planning,
        simulator=simulator,
        coding=coding.Coding,
        texts=texts,
    )
)
kinds.register(
    replace(
        kinds.KINDS["filtering"],
        name=REVIEW,
        label="Systematic review",
        pitch="The papers for a systematic review, screened by your own team",
        inputs=review_inputs,
        contents=review,
        exports=review_exports,
        pages=review_pages,
        team_version_of="filtering",
    )
)
