"""One installation of Crowdsite, run as `serve` or as the processes of deploy/compose.yaml."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any, Self

import redis
import tomli_w

from benchmarks.load.crowd import FAILURES, Client
from benchmarks.load.processes import (
    HOST,
    PATIENCE,
    ROOT,
    Process,
    Services,
    compose_command,
    free_port,
    wait_for,
)

STAGES = ("web", "scores", "jobs", "beat")


class Site:
    """With services, it uses PostgreSQL, Redis, gunicorn and Celery. Without, it is embedded."""

    def __init__(self, services: Services | None = None, **variables: str) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="crowdsite-site-")
        self.folder, self.services, self.port = Path(self._folder.name), services, free_port()
        self.data = self.folder / "data"
        self.processes: dict[str, Process] = {}
        ours = ("CROWDSITE_", "CELERY_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "GUNICORN_")
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(ours)},
            **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONUNBUFFERED"], "1"),
            "WEB_CONCURRENCY": "2",
            "CROWDSITE_DATA": str(self.data),
        }
        if services:
            self.environment["DATABASE_URL"] = services.postgres.new_database()
            self.environment["REDIS_URL"] = services.redis_url
        self.environment |= variables

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._folder.cleanup()

    @property
    def mode(self) -> str:
        return "server" if self.services else "embedded"

    def run(self, *arguments: object, check: bool = True) -> subprocess.CompletedProcess[str]:
        """A `crowdsite` command."""
        command = [sys.executable, *_CROWDSITE, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment, cwd=ROOT, capture_output=True, text=True
        )
        if check and done.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
        return done

    def call(self, function: str, *arguments: object) -> Any:
        """Run a function, given by its dotted name, in a process that has this site's settings."""
        module = function.rpartition(".")[0]
        code = f"import json, {module}; print(json.dumps({function}(*{arguments!r})))"
        return json.loads(self.run("shell", "--no-imports", "--command", code).stdout)

    def add_study(self, document: dict[str, Any]) -> str:
        """Launch it, and give the path of its link."""
        path = self.folder / "study.toml"
        path.write_text(tomli_w.dumps(document))
        printed = self.run("study", "import", path, "--launch").stdout
        return str(re.findall(r"/join/\w+/", printed)[0])

    def start(self, *names: str, extra: tuple[str, ...] = ()) -> Self:
        """By default, all that the mode needs. It returns once the web server, if any, answers."""
        names = names or (STAGES if self.services else ("web",))
        for name in names:
            self.processes[name] = Process(
                [sys.executable, *self._command(name), *extra],
                self.folder / f"{name}.log",
                self.port if name == "web" else 0,
                env=self.environment,
                cwd=ROOT,
            ).start()
        if "web" in names:
            self.processes["web"].wait_until(self.health)
        return self

    def stop(self, *names: str) -> None:
        """With kill -9. By default, everything."""
        for name in names or list(self.processes):
            self.processes.pop(name).kill()

    def health(self) -> dict[str, Any]:
        """Empty if the web server does not answer."""
        try:
            with Client(self.port) as client:
                return dict(json.loads(client.request("/health/").text))
        except FAILURES:
            return {}

    def all_processes(self) -> list[Process]:
        shared = [self.services.postgres, self.services.redis] if self.services else []
        return [each for each in (*self.processes.values(), *shared) if each.is_running]

    def connect(self) -> AbstractContextManager[Any]:
        """To its database, directly."""
        if not self.services:
            path = self.data / "crowdsite.sqlite3"
            return closing(sqlite3.connect(path, timeout=PATIENCE, check_same_thread=False))
        import psycopg

        return psycopg.connect(self.environment["DATABASE_URL"])

    def sql(self, statement: str) -> list[Any]:
        with self.connect() as connection:
            cursor = connection.execute(statement)
            rows = cursor.fetchall() if cursor.description else []
            connection.commit()
        return rows

    def wait_for_scores(self) -> None:
        behind = (
            "SELECT 1 FROM studies_ledger WHERE cursor < head OR computed_epoch < epoch "
            "OR computed_attendance < attendance OR computed_undos < undos"
        )
        wait_for(lambda: not self.sql(behind), "the scores to catch up")

    def wait_for_workers(self) -> None:
        """Until both Celery workers wait on Redis for a task."""
        with redis.Redis.from_url(self.environment["REDIS_URL"]) as broker:
            wait_for(lambda: broker.info("clients")["blocked_clients"] >= 2, "the workers")

    def logs(self) -> str:
        return "".join(path.read_text() for path in sorted(self.folder.glob("*.log")))

    def _command(self, name: str) -> list[str]:
        if not self.services:
            return [*_CROWDSITE, "serve", "--port", str(self.port)]
        parts = compose_command(name)
        return ["-m", *(part.replace("0.0.0.0:8000", f"{HOST}:{self.port}") for part in parts)]


_CROWDSITE = ("-c", "from crowdsite.cli import main; main()")
