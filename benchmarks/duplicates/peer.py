"""Run bib-dedupe on a list, in an environment of its own, and print its groups and its time."""

import json
import resource
import sys
import time


def main() -> None:
    import pandas as pd
    from bib_dedupe.bib_dedupe import block, cluster, match, prep

    def cpu_seconds() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began = cpu_seconds()
    records = pd.read_csv(sys.argv[1], dtype=str).rename(columns={"id": "ID"})
    records["ENTRYTYPE"] = "article"
    groups = cluster(match(block(prep(records, cpu=1), cpu=1), cpu=1))
    print(json.dumps({"groups": [list(each) for each in groups], "seconds": cpu_seconds() - began}))


if __name__ == "__main__":
    main()
