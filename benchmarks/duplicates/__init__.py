"""The benchmark of finding duplicate references, beside bib-dedupe."""
