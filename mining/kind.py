"""The parts of mining that the shared app uses."""

from pathlib import Path

from crowdsite.studies import kinds
from mining import inputs
from mining.asking import phrases, questions
from mining.design import contents, importer
from mining.results import coding, confirming, exports, pages, planning, waves
from mining.results import trials as trials  # It registers a job.
from mining.simulation import demo, simulator

kinds.register(
    kinds.Kind(
        name="mining",
        label="Habits",
        pitch="People’s habits, as rules: “When I have a headache, I drink tea”",
        phrases=phrases.PHRASES,
        example=Path(__file__).parent / "design" / "habits.toml",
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
        confirmation=confirming,
        compares_groups=True,
        waves=waves,
    )
)
