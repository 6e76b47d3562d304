"""The parts of mining that the shared app uses."""

from pathlib import Path

from crowdsite.studies import kinds
from mining import (
    confirming,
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
        name="mining",
        label="Habits",
        pitch="People’s habits, as rules: “When I have a headache, I drink tea”",
        phrases=phrases.PHRASES,
        example=Path(__file__).with_name("habits.toml"),
        simulate_example=demo.simulate,
        questions=questions,
        log=log,
        materials=materials,
        importer=importer,
        exports=exports,
        pages=pages,
        planning=planning,
        simulator=simulator,
        confirmation=confirming,
    )
)
