"""The parts of filtering that the shared app uses."""

from pathlib import Path

from crowdsite.studies import kinds
from filtering import inputs
from filtering.asking import phrases, questions
from filtering.design import contents, importer, texts
from filtering.results import exports, pages, planning
from filtering.simulation import demo, simulator

kinds.register(
    kinds.Kind(
        name="filtering",
        label="Screening",
        pitch="The items that meet all of your criteria: papers, recipes, places",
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
        texts=texts,
    )
)
