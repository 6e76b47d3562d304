"""The `simulate` command and the demo's answers."""
