"""The web process, and the machine that it runs on."""
