"""Reading an exported bundle, with no site and no database."""

FORMAT = 1
