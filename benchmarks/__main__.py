"""Write every table and figure of the two engines' benchmarks: python -m benchmarks DATA OUT."""

import os
import time
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from crowdsite.files.errors import BadInput

KINDS = ("mining", "filtering")


def run(kind: str, data: Path, out: Path) -> str:
    tables = import_module(f"benchmarks.{kind}").run(data, out / "figures")
    return f"## {kind.capitalize()}\n\n{tables.strip()}\n"


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mining/ and filtering/")
    parser.add_argument("out", type=Path, nargs="?", default=Path("benchmark-results"))
    parser.add_argument("--only", choices=KINDS)
    options = parser.parse_args()
    kinds = [options.only] if options.only else KINDS
    for kind in kinds:
        if not (options.data / kind).is_dir():
            parser.error(f"{options.data} has no folder {kind}. See docs/benchmarks.md.")
    (options.out / "figures").mkdir(parents=True, exist_ok=True)
    # Each kind gets one core, so that the times that it measures are of one core.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    began = time.monotonic()
    with ProcessPoolExecutor(len(kinds)) as pool:
        runs = [pool.submit(run, kind, options.data, options.out) for kind in kinds]
        try:
            sections = [each.result() for each in runs]
        except BadInput as error:
            parser.exit(1, f"{error}\n")
    page = options.out / "benchmarks.md"
    page.write_text("\n".join(sections), encoding="utf-8")
    print(f"Wrote {page} and its figures in {(time.monotonic() - began) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()
