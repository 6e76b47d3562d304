"""The measurements. Each gives one row of a table."""

import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, TypeAlias

import numpy as np

from benchmarks.load import world
from benchmarks.load.crowd import Crowd
from benchmarks.load.processes import Process, wait_for
from benchmarks.load.researcher import Researcher, fetch, signed_in
from benchmarks.load.sites import Site

Row: TypeAlias = dict[str, str]

CLIENTS = 50
WARM_UP = 2
ARRIVAL_SECONDS, PAUSE = 40, 10
FULL_SECONDS = 25
SAMPLE_SECONDS = 0.1
DASHBOARD_SECONDS = 3
UNDOS, SKIPS = 0.1, 0.05
"""The shares of answers that an ordinary crowd undoes, and of questions that it skips."""
BUSY_PEOPLE, BUSY_PAUSE, BUSY_SECONDS = 50, 1, 20
OPERATION_PAUSE = 0.5
OPERATIONS = [
    *(("clone", "mining"), ("clone", "filtering")),
    *(("read_study_file", "mining"), ("read_study_file", "filtering")),
    *(("import_terms", "mining"), ("merge_terms", "mining"), ("merge_records", "filtering")),
    *(("erase", "mining"), ("erase", "filtering")),
    *((name, "importing") for name in ("import_records", "correct_records", "delete_search")),
    *(("delete", "mining"), ("delete", "filtering")),
]
"""Each with its study, in an order in which they can follow each other."""
TEAM_VOTES, TEAM_PAUSE = 100, 0.25
OLDEST_UNSEEN = """
    SELECT CASE WHEN computed_epoch < epoch THEN behind_since ELSE at END
    FROM studies_study s JOIN studies_ledger l ON l.study_id = s.id
    LEFT JOIN studies_answer a ON a.study_id = s.id AND a.seq = l.cursor + 1 WHERE slug = '{}'
"""


@dataclass(frozen=True)
class Study:
    site: Site
    slug: str
    link: str

    def crowd(self, pause: float = 0) -> Crowd:
        return Crowd(self.site.port, self.link, world.answer, pause)

    def ordinary_crowd(self, pause: float) -> Crowd:
        return Crowd(self.site.port, self.link, world.answer, pause, UNDOS, SKIPS)

    @contextmanager
    def lags(self) -> Iterator[list[float]]:
        """Samples of how old the oldest answer or change is that the scores have not seen."""
        with self.site.connect() as connection:

            def lag() -> float:
                rows = connection.execute(OLDEST_UNSEEN.format(self.slug)).fetchall()
                connection.commit()
                if rows[0][0] is None:
                    return 0
                at = datetime.fromisoformat(str(rows[0][0]))
                return time.time() - at.replace(tzinfo=at.tzinfo or UTC).timestamp()

            with _sampling(lag, SAMPLE_SECONDS) as samples:
                yield samples

    def expire_leases(self) -> None:
        """As happens three minutes after people have left."""
        self.site.sql("UPDATE studies_lease SET expires = issued WHERE outcome = ''")

    def warm_up(self) -> None:
        """A process that recomputes first reads the whole log. That is timed on its own."""
        with self.crowd(pause=0.2).start(4) as crowd:
            wait_for(lambda: len(crowd.accepted) > 100, "the first answers")
        self.site.wait_for_scores()


class Rate(NamedTuple):
    per_second: float
    cpu: float
    """Seconds for each answer, in all of the site's processes."""
    lag: float = 0
    errors: int = 0


def rate(times: list[tuple[float, float]], processes: Sequence[Process], seconds: float) -> Rate:
    """Watch people who are answering already."""
    time.sleep(WARM_UP)
    began, cpu = time.monotonic(), sum(each.cpu_seconds() for each in processes)
    time.sleep(seconds)
    cpu, ended = sum(each.cpu_seconds() for each in processes) - cpu, time.monotonic()
    answers = sum(began <= at < ended for at, _ in list(times))
    return Rate(answers / (ended - began), cpu / answers)


def flat_out(study: Study, seconds: float) -> Rate:
    study.expire_leases()
    with study.lags() as lags, study.crowd().start(CLIENTS) as crowd:
        found = rate(crowd.times, study.site.all_processes(), seconds)
    study.site.wait_for_scores()
    return found._replace(lag=max(lags), errors=len(crowd.errors))


def arrival(study: Study, people: int) -> Row:
    """An ordinary crowd, with a researcher at work throughout."""
    with (
        signed_in(study.site) as client,
        study.lags() as lags,
        _sampling(Researcher(client, study.slug).work, DASHBOARD_SECONDS) as loads,
        study.ordinary_crowd(PAUSE).start(people, within=ARRIVAL_SECONDS) as crowd,
    ):
        time.sleep(ARRIVAL_SECONDS)
        all_there = time.monotonic()
        time.sleep(FULL_SECONDS)
    study.site.wait_for_scores()
    took = [seconds for _, seconds in crowd.times]
    return {
        "People": f"{people:,}",
        "Answers": f"{len(took):,}",
        "Errors": _errors(crowd),
        "Told to wait": str(len(crowd.waits)),
        "Median": _ms(np.median(took)),
        "p95": _ms(np.percentile(took, 95)),
        "p95, all there": _ms(np.percentile([s for at, s in crowd.times if at > all_there], 95)),
        "p95, joining": _ms(np.percentile(crowd.other_times, 95)),
        "Median lag": _s(np.median(lags)),
        "Longest lag": _s(max(lags)),
        "Slowest dashboard": _ms(max(loads)),
    }


def keeping_up(study: Study) -> Iterator[Row]:
    """The lag of a plain crowd, and of ordinary ones while a researcher decides things."""
    with signed_in(study.site) as client:
        usual, far_back = (Researcher(client, study.slug, from_the_start=b) for b in (False, True))
        runs = {
            "none": (study.crowd(BUSY_PAUSE), usual.watch),
            "recent people, new terms, items": (study.ordinary_crowd(BUSY_PAUSE), usual.work),
            "the first people, listed terms": (study.ordinary_crowd(BUSY_PAUSE), far_back.work),
        }
        for name, (crowd, visit) in runs.items():
            with (
                crowd.start(BUSY_PEOPLE, within=BUSY_PAUSE),
                study.lags() as lags,
                _sampling(visit, DASHBOARD_SECONDS) as visits,
            ):
                time.sleep(BUSY_SECONDS)
            study.site.wait_for_scores()
            study.expire_leases()
            yield {
                "Decisions": name,
                "Answers, undos, visits": f"{len(crowd.times)}, {crowd.undone}, {len(visits)}",
                "Median lag": f"{np.median(lags):.2f} s",
                "Longest lag": _s(max(lags)),
                "Told to wait": str(len(crowd.waits)),
                "Errors": _errors(crowd),
            }


def beside(quiet: Study, busy: Study | None, seconds: float) -> Row:
    """Ten people who answer once a second, while another study takes all that it can get."""
    with (busy or quiet).crowd().start(CLIENTS if busy else 0) as other:
        time.sleep(WARM_UP if busy else 0)
        with quiet.lags() as lags, quiet.crowd(pause=1).start(10, within=1) as crowd:
            time.sleep(seconds)
    quiet.site.wait_for_scores()
    return {
        "p95": _ms(np.percentile([took for _, took in crowd.times], 95)),
        "Longest lag": _s(max(lags)),
        "Errors": _errors(crowd, other),
    }


def votes(site: Site, slug: str) -> list[float]:
    """A team takes turns. Each time is from sending a vote to having the next record."""
    root, rng, times = f"/studies/{slug}/", random.Random(1), []
    with ExitStack() as stack:
        team = [stack.enter_context(signed_in(site, name)) for name in world.TEAM]
        shown = [client.request(f"{root}screen/") for client in team]
        for turn in range(TEAM_VOTES):
            time.sleep(TEAM_PAUSE)
            who, choice = turn % len(team), rng.choice(["include", "exclude", "exclude"])
            began = time.monotonic()
            form = {**shown[who].hidden(), "choice": choice}
            shown[who] = team[who].request(f"{root}vote/", form)
            times.append(time.monotonic() - began)
            assert "id" in shown[who].hidden(), "No record came."
    return times


def operation(quiet: Study, study: Study, name: str, times: int) -> Row:
    """One of `operations`, while five people answer another study and five this one."""
    people = 0 if name == "delete" else 5
    with (
        quiet.crowd(OPERATION_PAUSE).start(5, within=OPERATION_PAUSE) as others,
        study.crowd(OPERATION_PAUSE).start(people, within=OPERATION_PAUSE) as own,
    ):
        seconds, megabytes = study.site.call(
            "benchmarks.load.operations.timed", name, study.slug, times
        )
        time.sleep(OPERATION_PAUSE)

    def longest(crowd: Crowd) -> str:
        took = [*(seconds for _, seconds in crowd.times), *crowd.other_times]
        return _ms(max(took)) if took else ""

    return {
        "Time": _s(seconds),
        "Memory": f"{megabytes:.0f} MB",
        "Longest wait, another study": longest(others),
        "Longest wait, this study": longest(own),
        "Told to wait": str(len(others.waits) + len(own.waits)),
        "Errors": _errors(others, own),
    }


def exports(study: Study) -> Row:
    """The longest files, and a backup, while ten people answer once a second."""
    site, root = study.site, f"/studies/{study.slug}/export/"
    with signed_in(site) as client, study.crowd(pause=1).start(10, within=1) as crowd:
        took = {name: _s(fetch(client, root + name)) for name in ("bundle.zip", "answers.xlsx")}
        backup = site.call("benchmarks.load.studies.command", "backup", str(site.folder / "b.zip"))
        time.sleep(1)  # SQLite catches up with its log only now.
    site.wait_for_scores()
    waits = [each for _, each in crowd.times]
    return {
        **took,
        "backup": _s(backup[0]),
        "Answers: p95": _ms(np.percentile(waits, 95)),
        "Longest": _ms(max(waits)),
        "Errors": _errors(crowd),
    }


@contextmanager
def _sampling(measure: Callable[[], float], every: float) -> Iterator[list[float]]:
    samples: list[float] = []
    stop = threading.Event()

    def sample() -> None:
        while not stop.wait(every):
            samples.append(measure())

    with ThreadPoolExecutor(1) as pool:
        sampler = pool.submit(sample)
        try:
            yield samples
        finally:
            stop.set()
    sampler.result()


def _errors(*crowds: Crowd) -> str:
    errors = [error for crowd in crowds for error in crowd.errors]
    return f"{len(errors)} ({', '.join(sorted(set(errors)))})" if errors else "0"


def _ms(seconds: float | np.floating) -> str:
    return f"{1000 * seconds:,.0f} ms"


def _s(seconds: float | np.floating) -> str:
    return f"{seconds:,.1f} s"
