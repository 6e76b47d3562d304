"""The files that a study can be downloaded as, and the zip bundle that holds them all."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from crowdsite import analysis
from crowdsite.analysis import Cell
from crowdsite.bundle import FORMAT, MANIFEST, Manifest
from crowdsite.files.datasets import Dataset
from crowdsite.files.labelled import dta_chunks, sav_chunks
from crowdsite.files.writers import ESCAPE_NOTE, batches, zip_chunks
from crowdsite.studies import kinds
from crowdsite.studies.design import studyfile
from crowdsite.studies.kinds.results import Download, Further, Table
from crowdsite.studies.models import Role, Study
from crowdsite.studies.results import exports, report
from crowdsite.studies.results.datasets import Data
from crowdsite.studies.results.exports import answer_rows, people_rows, result_rows


def bundle(study: Study) -> Iterator[bytes]:
    found, decisions = exports.results_for(study), kinds.of(study).inputs.decisions(study)
    sheets = {
        "results.csv": exports.results(study, found),
        "answers.csv": exports.answers(study, found),
        "participants.csv": exports.participants(study, found),
        "wording.csv": exports.wording(study),
        "changes.csv": exports.changes(study),
    }
    if confirmation := exports.confirmation(study):
        sheets["confirmation.csv"] = confirmation
    for each in kinds.of(study).exports.further(study):
        sheets[f"{each.name}.csv"] = exports.marked(study, each.table(study, found))
    types = {name: dict.fromkeys(sheet.columns, "str") for name, sheet in sheets.items()}
    return zip_chunks(
        [
            ("codebook.md", [_codebook(study, sheets).encode()]),
            ("study.toml", studyfile.chunks(study)),
            ("decisions.json", [decisions.model_dump_json(indent=1).encode()]),
            *((name, _noting_types(sheet, types[name]).csv()) for name, sheet in sheets.items()),
            (MANIFEST, _manifest(study, types)),
        ]
    )


def _noting_types(sheet: Table, types: dict[str, str]) -> Table:
    def rows() -> Iterator[Sequence[Cell]]:
        for batch in batches(sheet.rows):
            for column, cells in zip(sheet.columns, zip(*batch, strict=True), strict=True):
                for kind in set(map(type, cells)):
                    if issubclass(kind, int | float) and types[column] != "float":
                        types[column] = "float" if issubclass(kind, float) else kind.__name__
            yield from batch

    return Table(sheet.columns, rows())


def _manifest(study: Study, types: Mapping[str, dict[str, str]]) -> Iterator[bytes]:
    """Written last, when the tables have shown what their columns hold."""
    manifest = Manifest(
        format=FORMAT,
        engine=analysis.ENGINE_VERSION,
        kind=study.kind,
        title=study.title,
        simulated=study.simulated,
        tables={name.removesuffix(".csv"): columns for name, columns in types.items()},
    )
    yield manifest.model_dump_json(indent=1).encode()


BUNDLE = Download(
    "bundle.zip",
    "Everything, as a bundle",
    "Results, answers, who gave them by number, the study file, the exact wording and a codebook. "
    "Anyone with Crowdsite can recompute the results from it.",
    bundle,
    lambda study: answer_rows(study) + 2 * result_rows(study) + people_rows(study),
)


def _data_files(
    name: str, label: str, about: str, make: Callable[[Data], Dataset]
) -> list[Download]:
    def download(ending: str, write: Callable[[Dataset], Iterator[bytes]]) -> Download:
        return Download(
            f"data-{name}.{ending}", label, about, lambda s: write(make(Data(s))), answer_rows
        )

    return [download("csv", Dataset.csv), download("sav", sav_chunks), download("dta", dta_chunks)]


DATA_FILES = (
    *_data_files(
        "people",
        "Data: a row for each person",
        "Coded and labelled for SPSS (SAV), Stata (DTA) or R (any), with exclusion flags and "
        "what each person said about themselves.",
        Data.people,
    ),
    *_data_files(
        "answers",
        "Data: a row for each answer",
        "The same for every answer and skipped question, with the person’s variables beside it.",
        Data.answers,
    ),
    Download(
        "data-codebook.csv",
        "Data: codebook",
        "Every variable and code of those two, in full, with the codes for missing values.",
        lambda study: Data(study).codebook(),
        result_rows,
    ),
)


def downloads(study: Study) -> list[Download]:
    found = [
        Download(
            "report.html",
            "Report",
            "Findings, figures, and a methods paragraph with citations. "
            "One file, which opens in any browser and prints.",
            report.chunks,
            result_rows,
            Role.VIEWER,
        ),
        *_both_formats(
            "Results", "One row for each finding.", exports.results, result_rows, Role.VIEWER
        ),
        *_both_formats(
            "Answers", "One row for each answer.", exports.answers, answer_rows, Role.EDITOR
        ),
        *(DATA_FILES if kinds.of(study).has_participants else ()),
        *map(_further, kinds.of(study).exports.further(study)),
        *kinds.of(study).exports.DOWNLOADS,
        BUNDLE,
        Download(
            "study.toml",
            "Study file",
            "The design, to run it again.",
            studyfile.chunks,
            result_rows,
        ),
    ]
    if not kinds.of(study).has_participants:
        return found
    found += [
        Download(
            "identities.csv",
            "Platform ids and names",
            "Who each participant number is, with their exit and paid answers. No other file says. "
            "Keep it apart from the data.",
            exports.identities,
            people_rows,
            Role.OWNER,
        ),
    ]
    if exports.confirmation(study):
        about = "The figures of the independent check."
        found.append(
            Download(
                "confirmation.csv",
                "Confirmation",
                about,
                _confirmation_chunks,
                people_rows,
                Role.VIEWER,
            )
        )
    paid = (study.participants.filter(number__gt=0), study.receipts.all())
    if study.cost_per_answer and any(
        p.filter(route=Study.Platform.PROLIFIC).exists() for p in paid
    ):
        found.append(
            Download(
                "prolific-bonuses.csv",
                "Prolific bonuses",
                "Each person’s answers times your cost per answer, to paste into Prolific’s "
                "bulk bonus form. People whom you left out, or who withdrew, are included.",
                exports.prolific_bonuses,
                people_rows,
                Role.OWNER,
            )
        )
        found += [
            Download(
                f"prolific-bonuses-wave-{number}.csv",
                f"Prolific bonuses, wave {number}",
                "The same, for that wave’s own study on Prolific.",
                partial(exports.prolific_bonuses, wave=number),
                people_rows,
                Role.OWNER,
            )
            for number in study.waves.values_list("number", flat=True)
        ]
    return found


def _both_formats(
    label: str,
    about: str,
    table: Callable[[Study], Table],
    rows: Callable[[Study], int],
    role: Role,
) -> Iterator[Download]:
    yield Download(f"{label.lower()}.csv", label, about, lambda s: table(s).csv(), rows, role)
    yield Download(
        f"{label.lower()}.xlsx", label, about, lambda s: table(s).xlsx(label), rows, role
    )


def _further(sheet: Further) -> Download:
    def chunks(study: Study) -> Iterator[bytes]:
        return exports.marked(study, sheet.table(study, exports.results_for(study))).csv()

    return Download(f"{sheet.name}.csv", sheet.label, sheet.help, chunks, answer_rows, Role.VIEWER)


def _confirmation_chunks(study: Study) -> Iterator[bytes]:
    sheet = exports.confirmation(study)
    return sheet.csv() if sheet else iter(())


def _codebook(study: Study, sheets: Mapping[str, Table]) -> str:
    lines = [f"# Codebook: {study.title}", ""]
    if study.simulated:
        lines += ["All answers here are simulated. No person took part.", ""]
    lines += [
        f"The tables are CSV in UTF-8. {ESCAPE_NOTE}",
        "",
        "study.toml holds the design, and decisions.json what the researchers decided while the "
        "study ran. `crowdsite replay` recomputes results.csv from those two and answers.csv.",
    ]
    for name, sheet in sheets.items():
        lines += ["", f"## {name}", ""]
        lines += [f"- `{column}`: {meaning}" for column, meaning in sheet.columns.items()]
    return "\n".join(lines) + "\n"
