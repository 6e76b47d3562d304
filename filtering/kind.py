"""The parts of filtering that the shared app uses."""

from pathlib import Path

from crowdsite.studies import kinds
from filtering import (
    demo,
    exports,
    importer,
    log,
    materials,
    pages,
    phrases,
    planning,
    questions,
    simulator,
)

kinds.register(
    kinds.Kind(
        name="filtering",
        label="Screening",
        pitch="The items that meet all of your criteria: papers, recipes, places",
        phrases=phrases.PHRASES,
        example=Path(__file__).with_name("recipes.toml"),
        simulate_example=demo.simulate,
        questions=questions,
        log=log,
        materials=materials,
        importer=importer,
        exports=exports,
        pages=pages,
        planning=planning,
        simulator=simulator,
    )
)
