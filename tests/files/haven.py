"""Reading SPSS and Stata files as R's haven does."""

import csv
import io
import os
import subprocess
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path

from tests.needs import need, need_program

SCRIPT = """
say <- function(...) write.table(
  data.frame(...), sep = ",", qmethod = "double", row.names = FALSE, col.names = FALSE
)
for (file in commandArgs(TRUE)) {
  is_spss <- endsWith(file, "sav")
  data <- if (is_spss) haven::read_sav(file, user_na = TRUE) else haven::read_dta(file)
  shown <- function(x) {
    if (inherits(x, "POSIXct")) return(format(x, "%Y-%m-%d %H:%M:%S"))
    x <- as.vector(unclass(x))
    if (is.double(x)) ifelse(is.na(x), paste0(".", haven::na_tag(x)), as.character(x)) else x
  }
  say(file, "", "title", "", attr(data, "label"))
  for (name in names(data)) {
    x <- data[[name]]
    labels <- attr(x, "labels")
    say(file, name, "label", "", attr(x, "label", exact = TRUE))
    if (length(x)) say(file, name, "values", seq_along(x), shown(x))
    if (length(x)) say(file, name, "missing", seq_along(x), is.na(x))
    if (length(labels)) say(file, name, "codes", shown(labels), names(labels))
  }
}
"""


@cache
def _rscript():
    program = need_program("Rscript")
    asked = [program, "--vanilla", "-e", "cat(system.file(package = 'haven'))"]
    need(subprocess.run(asked, capture_output=True, check=True).stdout, "R's package haven")
    return program


def read(files):
    """By file and variable: its "label", "values", "missing" and "codes", all as text."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {**files, "read.R": SCRIPT.encode()}.items():
            (Path(folder) / name).write_bytes(content)
        done = subprocess.run(
            [_rscript(), "--vanilla", "read.R", *files],
            cwd=folder,
            env={"LC_ALL": "C.UTF-8", "TZ": "UTC", "PATH": os.environ["PATH"]},
            capture_output=True,
        )
    assert (done.returncode, done.stderr) == (0, b""), done.stderr.decode()
    found = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    for file, name, part, key, value in csv.reader(io.StringIO(done.stdout.decode(), newline="")):
        found[file][name][part][key] = value
    return found
