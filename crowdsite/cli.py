"""The `crowdsite` command, which `manage.py` also runs."""

import gc
import os
import sys
import tempfile
import tomllib
from importlib import metadata
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, load_command_class
from django.db import DatabaseError

from crowdsite.server import interpreter

CHECKOUT = Path(__file__).resolve().parent.parent


def main() -> None:
    interpreter.limit_threads()
    gc.set_threshold(interpreter.NEW_OBJECTS)  # The imports make many objects, and no garbage.
    if sys.argv[1:2] == ["replay"]:  # With no settings, so that it needs no data folder.
        load_command_class("crowdsite.studies", "replay").run_from_argv(sys.argv)
        return
    if sys.argv[1:] in (["--version"], ["version"]):  # Django would give its own.
        print(f"Crowdsite {_version()}")
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "crowdsite.settings"
    try:
        if sys.argv[1:2] == ["test"]:
            _test()
        else:
            execute_from_command_line()
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except DatabaseError as error:
        if sys.argv[1] not in ("changepassword", "createsuperuser"):  # Ours explain themselves.
            raise
        sys.exit(f"Check CROWDSITE_DATA, or run `upgrade` first. The database says: {error}")


def _version() -> str:
    if (CHECKOUT / "manage.py").exists():
        project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
        return str(project["project"]["version"])
    return metadata.version("crowdsite")


def _test() -> None:
    """Run the tests where they cannot reach the data or services that the environment names."""
    if not (CHECKOUT / "manage.py").exists():
        sys.exit("The tests come with the source: run `python3 manage.py test` in a checkout.")
    postgres = os.environ.get("CROWDSITE_TEST_POSTGRES")
    for name in list(os.environ):
        if name in ("DATABASE_URL", "REDIS_URL") or name.startswith(("CROWDSITE_", "CELERY_")):
            del os.environ[name]
    if postgres:  # Django makes a database of its own on that server, and drops it afterwards.
        os.environ["DATABASE_URL"] = postgres
    os.chdir(CHECKOUT)
    with tempfile.TemporaryDirectory(prefix="crowdsite-", ignore_cleanup_errors=True) as folder:
        os.environ["CROWDSITE_DATA"] = folder
        os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
        execute_from_command_line()
