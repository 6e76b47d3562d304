"""Real server processes on free loopback ports, for the load benchmark and the failure tests."""

import atexit
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[2]
HOST = "127.0.0.1"
PATIENCE = 120
"""Seconds. Only a fault takes this long, even on a slow and busy machine."""


def wait_for(condition: Callable[[], T], what: str, seconds: float = PATIENCE) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(0.05)
    return result


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def peak_megabytes(pid: int) -> float:
    """0 for a process that has ended."""
    with suppress(OSError, IndexError):
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024
    return 0


def compose_command(service: str) -> list[str]:
    """What deploy/compose.yaml runs, so that the same commands run here without Docker."""
    text = (ROOT / "deploy/compose.yaml").read_text()
    found = re.search(rf"^  {service}:\n(?:    .*\n)*?    command: (.*)", text, re.MULTILINE)
    assert found, f"compose.yaml has no command for {service}."
    return shlex.split(found[1])


class Process:
    """A command in a process group of its own, so that its children end with it."""

    def __init__(self, command: Sequence[object], log: Path, port: int = 0, **options: Any) -> None:
        self.command, self.log, self.port = [str(part) for part in command], log, port
        self._options = options
        self._running: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> Self:
        with self.log.open("ab") as log:
            self._running = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
                **self._options,
            )
        atexit.register(self.kill)  # Ctrl+C does not reach another process group.
        return self

    @property
    def is_running(self) -> bool:
        return self._running is not None and self._running.poll() is None

    def wait_until(self, ready: Callable[[], object] | None = None) -> Self:
        """By default, until it listens on its port."""

        def started() -> object:
            if not self.is_running:
                raise RuntimeError(f"{shlex.join(self.command)} ended:\n{self.log.read_text()}")
            return ready() if ready else is_listening(self.port)

        wait_for(started, shlex.join(self.command))
        return self

    def send(self, number: signal.Signals) -> None:
        """To the process and all of its children."""
        if self._running:
            with suppress(ProcessLookupError):
                os.killpg(self._running.pid, number)

    def kill(self, number: signal.Signals = signal.SIGKILL) -> None:
        self.send(number)
        if self._running:
            self._running.wait(PATIENCE)
            self._running = None
        if self.port:
            wait_for(lambda: not is_listening(self.port), f"port {self.port} to be free")

    def ids(self) -> list[int]:
        """Its own process id, and then its descendants'. Like the two below, this needs Linux."""
        assert self._running
        found, children = [self._running.pid], defaultdict(list)
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                parent = int(stat.read_text().rpartition(")")[2].split()[1])
                children[parent].append(int(stat.parent.name))
        for pid in found:
            found += children[pid]
        return found

    def cpu_seconds(self) -> float:
        """With that of its children, living or ended."""
        ticks = 0
        for pid in self.ids():
            with suppress(OSError):
                fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                ticks += sum(map(int, fields[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        """The most resident memory that it, or any one of its living descendants, has had."""
        return max(map(peak_megabytes, self.ids()))


class Postgres(Process):
    @staticmethod
    def programs() -> Path | None:
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        found = shutil.which("initdb") or (debian and debian[-1])
        return Path(found).resolve().parent if found else None

    def __init__(self, folder: Path, settings: Mapping[str, str]) -> None:
        programs, port = self.programs(), free_port()
        assert programs, "PostgreSQL is not installed."
        owner: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "postgres")
            owner |= {"user": "postgres", "group": "postgres", "extra_groups": []}
        subprocess.run(
            [programs / "initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "-N", "data"],
            env={"LC_ALL": "C.UTF-8"},
            check=True,
            capture_output=True,
            **owner,
        )
        own = {"port": port, "listen_addresses": HOST, "unix_socket_directories": "", **settings}
        command = [programs / "postgres", "-D", "data", *compose_command("postgres")[1:]]
        command += [f"--{name}={value}" for name, value in own.items()]
        super().__init__(command, folder / "log", port, **owner)
        self._is_ready = [str(programs / "pg_isready"), "-q", "-h", HOST, "-p", str(port)]
        self._databases = 0

    def __exit__(self, *_: object) -> None:
        self.crash()

    def start(self) -> Self:
        return super().start().wait_until(lambda: not subprocess.call(self._is_ready))

    def crash(self) -> None:
        """With no checkpoint, so that the next start must recover from the write-ahead log."""
        self.kill(signal.SIGQUIT)

    def new_database(self) -> str:
        import psycopg

        self._databases += 1
        server = f"postgres://postgres@{HOST}:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE site{self._databases}")
        return f"{server}/site{self._databases}"


@dataclass(frozen=True)
class Services:
    postgres: Postgres
    redis: Process

    @property
    def redis_url(self) -> str:
        return f"redis://{HOST}:{self.redis.port}"


@contextmanager
def services(**postgres_settings: str) -> Iterator[Services]:
    with tempfile.TemporaryDirectory(prefix="crowdsite-services-") as name:
        folder, port = Path(name), free_port()
        command = [*compose_command("redis"), "--bind", HOST, "--port", port]
        with (
            Postgres(folder, postgres_settings) as postgres,
            Process(command, folder / "redis.log", port, cwd=folder) as redis,
        ):
            yield Services(postgres, redis.wait_until())
