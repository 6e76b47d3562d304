"""The peer: oTree with a one-field app, as a page for each answer and as a live page."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import unescape
from pathlib import Path
from urllib.parse import urlsplit

from websockets.sync.client import connect

from benchmarks.load.crowd import TIMEOUT, Client
from benchmarks.load.processes import HOST, Process, free_port

REQUIREMENT = "otree==6.0.15"
ROUNDS = 60
SETTINGS = """
SESSION_CONFIGS = [dict(name=name, app_sequence=[name]) for name in ("pages", "livepage")]
SESSION_CONFIG_DEFAULTS = dict(
    real_world_currency_per_point=1, participation_fee=0, num_demo_participants=1
)
LANGUAGE_CODE, REAL_WORLD_CURRENCY_CODE, USE_POINTS = "en", "USD", False
ADMIN_USERNAME, SECRET_KEY = "admin", "only for this benchmark"
"""
APP = """
from otree.api import *

class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "{name}", None, {rounds}

class Subsession(BaseSubsession):
    pass

class Group(BaseGroup):
    pass

class Player(BasePlayer):
    vote = models.IntegerField()
{page}
page_sequence = [Ask]
"""
PAGE = """
class Ask(Page):
    form_model, form_fields = "player", ["vote"]
"""
LIVE_PAGE = """
class Vote(ExtraModel):
    player = models.Link(Player)
    value = models.IntegerField()

class Ask(Page):
    @staticmethod
    def live_method(player, data):
        Vote.create(player=player, value=data["vote"])
        return {player.id_in_group: {"next": "Is it one?"}}
"""
TEMPLATE = "{{ block content }}Is it one? {{ formfields }}{{ next_button }}{{ endblock }}"


def install(folder: Path) -> Path:
    """Into a virtual environment of its own, since it pins old versions of many packages."""
    programs = folder / "otree" / "bin"
    if not (programs / "otree").exists():
        subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
        subprocess.run([programs / "pip", "install", "-q", REQUIREMENT], check=True, stdout=2)
    return programs


def server(programs: Path, project: Path) -> Process:
    (project / "_static").mkdir()
    (project / "settings.py").write_text(SETTINGS)
    for name, rounds, page in (("pages", ROUNDS, PAGE), ("livepage", 1, LIVE_PAGE)):
        (project / name).mkdir()
        (project / name / "__init__.py").write_text(APP.format(name=name, rounds=rounds, page=page))
        (project / name / "Ask.html").write_text(TEMPLATE)
    port = free_port()
    return Process(
        [programs / "otree", "prodserver", f"{HOST}:{port}"],
        project / "log",
        port,
        cwd=project,
        env={"OTREE_PRODUCTION": "1", "PATH": f"{programs}{os.pathsep}{os.defpath}"},
    )


@contextmanager
def answering(port: int, clients: int, *, live: bool) -> Iterator[list[tuple[float, float]]]:
    """Gives what `Crowd.times` would hold. Everyone has their first page before it starts."""
    with Client(port) as admin:
        config = {"session_config_name": "livepage" if live else "pages"}
        body = json.dumps({**config, "num_participants": clients})
        admin.connection.request("POST", "/api/sessions", body)
        link = urlsplit(json.load(admin.connection.getresponse())["session_wide_url"]).path
    times: list[tuple[float, float]] = []
    failures: list[Exception] = []
    ready, stop = threading.Barrier(clients + 1, timeout=TIMEOUT), threading.Event()

    def person() -> None:
        try:
            with Client(port) as client, (_live if live else _pages)(client, link) as answer:
                ready.wait()
                while not stop.is_set():
                    began = time.monotonic()
                    answer()
                    times.append((now := time.monotonic(), now - began))
        except Exception as error:
            failures.append(error)

    threads = [threading.Thread(target=person) for _ in range(clients)]
    for thread in threads:
        thread.start()
    try:
        ready.wait()
        yield times
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    if failures:
        raise failures[0]


@contextmanager
def _pages(client: Client, link: str) -> Iterator[Callable[[], None]]:
    def answer() -> None:
        asked = client.path
        reply = client.request(asked, {"vote": "1"})
        assert reply.status == 200 and client.path != asked and "Is it one?" in reply.text

    client.request(link)
    yield answer


@contextmanager
def _live(client: Client, link: str) -> Iterator[Callable[[], None]]:
    def answer() -> None:
        socket.send('{"vote": 1}')
        assert "Is it one?" in str(socket.recv(TIMEOUT))

    path = re.findall(r'id="otree-live" data-socket-url="([^"]*)"', client.request(link).text)[0]
    with connect(f"ws://{HOST}:{client.connection.port}{unescape(path)}", proxy=None) as socket:
        yield answer
