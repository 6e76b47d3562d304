"""What the tests have a child process do. A child cannot import a module that needs Django."""

import os
import time


def stay(path):
    """Say which process this is, and last while the file does."""
    path.write_text(str(os.getpid()))
    while path.exists():
        time.sleep(0.01)
