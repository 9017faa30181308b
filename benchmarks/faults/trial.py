"""One run: users write and search while faults are injected, and then everything is judged."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product, starmap

from benchmarks.faults.app import COLLECTIONS, COMMON_WORD, STRANGER, TABLES, USERS, App, Choice
from benchmarks.faults.injection import Injector, tick, wait_until
from benchmarks.faults.rebuild import differences, settle
from benchmarks.faults.rig import Rig
from benchmarks.faults.users import Session, Users

_SEARCHERS = 2
_TICK_SECONDS = 0.5

Step = Callable[[Session], None]


@dataclass(frozen=True)
class Report:
    seed: int
    seconds: float
    writes: dict[str, int]
    faults: dict[str, int]
    replies: int
    fresh_replies: int
    hits: int
    neighbours: int
    selected_rows: int
    facets: int
    unavailable_replies: int
    documents_compared: int
    retried: int
    """Documents and texts that the engine reported as failed, and that `retry` then fixed."""
    violations: dict[str, list[str]]

    @property
    def passed(self) -> bool:
        return not any(self.violations.values())


class Trial:
    """One run of the fault test.

    The seed fixes every random choice, but not how threads interleave.
    """

    def __init__(self, rig: Rig, seed: int, teams: int, speed: int = 1) -> None:
        self._rig = rig
        self._seed = seed
        self._speed = speed
        self._app = App(teams)
        self._users = Users(rig)
        # Each write needs a ticket, and tickets are released between faults, so that a slow machine
        # has as many writes for each fault as a fast one.
        self._tickets = threading.Semaphore(0)
        self._written: list[str] = []
        self._threads: list[Future[None]] = []

    def run(self, writes: int, faults: Sequence[str]) -> Report:
        started, rig, users = time.monotonic(), self._rig, self._users
        log_start = rig.database_log.stat().st_size
        with closing(Session(rig.cluster.url())) as session, self._repeating([self._tick]):
            self._app.install(session.connection())
            for write in self._app.first_writes(self._chance("rows")):
                users.write(session, write)
            injected = self._disturb(writes, faults)
            session.close()
            connection = session.connection()
            retried = settle(connection)
            not_fresh = list(self._search_everywhere())
            history = users.history(connection)
            compared, differing = differences(connection, self._app)
        log = rig.database_log.read_bytes()[log_start:].decode(errors="replace").splitlines()
        replies = users.replies
        hits = [hit for reply in replies for hit in reply.hits]
        return Report(
            seed=self._seed,
            seconds=round(time.monotonic() - started, 1),
            writes=dict(Counter(self._written).most_common()),
            faults=dict(sorted(injected.items())),
            replies=len(replies),
            fresh_replies=sum(reply.freshness["fresh"] for reply in replies),
            hits=len(hits),
            neighbours=sum(len(hit.get(side, ())) for hit in hits for side in ("before", "after")),
            selected_rows=sum("row" in hit for hit in hits),
            facets=sum(bool(reply.priorities) for reply in replies),
            unavailable_replies=users.unavailable,
            documents_compared=compared,
            retried=retried,
            violations={
                "index_differs": differing,
                "write_failed": users.write_errors,
                "forbidden_text": [f for reply in replies for f in history.forbidden_text(reply)],
                "forbidden_count": [f for r in replies for f in history.forbidden_counts(r)],
                "forbidden_column": users.forbidden_columns,
                "falsely_fresh": [f for reply in replies for f in history.missing_rows(reply)],
                "deadlock": [line for line in log if "deadlock detected" in line],
                "search_failed": users.search_errors + not_fresh,
            },
        )

    def _disturb(self, writes: int, faults: Sequence[str]) -> Counter[str]:
        writers = [partial(self._write, self._chance(user), user) for user in USERS]
        searchers = [partial(self._search, self._chance(f"search {n}")) for n in range(_SEARCHERS)]
        injector = Injector(self._rig, self._app, self._users, self._chance("faults"))
        with closing(injector), self._misbehaving(), self._repeating([*writers, *searchers]):
            allowed = 0
            for place, fault in enumerate(faults, 1):
                while allowed < writes * place // len(faults):
                    self._tickets.release()
                    allowed += 1
                injector.inject(fault)
                wait_until(partial(self._has_written, allowed), "the users' writes")
        return injector.injected + self._rig.provider.misbehaved + self._rig.relay.misbehaved

    def _has_written(self, count: int) -> bool:
        for thread in self._threads:
            if thread.done():
                thread.result()
        return len(self._written) + len(self._users.write_errors) >= count

    def _write(self, chance: random.Random, user: str, session: Session) -> None:
        if not self._tickets.acquire(timeout=0.1):
            return
        write = self._app.random_write(chance, user)
        # Keep some transactions open, so that they commit out of order, and roll some back.
        pause, undo = 0.2 * (chance.random() < 0.05 / self._speed), chance.random() < 0.03
        if not self._users.write(session, write, pause=pause, undo=undo):
            self._tickets.release()
            return
        self._written.append(write.kind)
        if chance.random() < 0.1 / self._speed:
            self._users.read_at_random(
                chance, Choice.around(write.table, write.values["team"], user)
            )
        time.sleep(chance.random() * 0.1 / self._speed)

    def _search(self, chance: random.Random, _: Session) -> None:
        user = chance.choice([*USERS, STRANGER, None])
        self._users.read_at_random(chance, self._app.random_choice(chance, user))
        time.sleep(0.02)

    def _search_everywhere(self) -> Iterator[str]:
        """After the faults, require a fresh answer for every scope.

        Otherwise an engine could pass by refusing every request, or by never saying `fresh`.
        """
        modes = {None: "vector", STRANGER: "keyword", USERS[0]: "keyword"}
        places = product(TABLES, range(self._app.teams), modes)
        for choice in dict.fromkeys(starmap(Choice.around, places)):
            if not self._users.search(choice, mode=modes[choice.user]):
                yield f"No fresh answer for {choice} at the end"
        for table, user in product(TABLES, [*USERS[:2], STRANGER]):
            choice = Choice(user, COLLECTIONS[table], None, table, least_priority=2)
            self._users.search(choice, select=["priority"])
            self._users.status(choice)
            if choice.collection == "knowledge":
                self._users.page(choice, COMMON_WORD)
            self._users.ask_for_the_secret(choice, "select")

    def _tick(self, session: Session) -> None:
        tick(self._rig, session)
        time.sleep(_TICK_SECONDS)

    @contextmanager
    def _misbehaving(self) -> Iterator[None]:
        parts = (self._rig.provider, self._rig.relay)
        for part in parts:
            part.misbehaved.clear()
            part.chance = self._chance(type(part).__name__)
        try:
            yield
        finally:
            for part in parts:
                part.chance = None

    @contextmanager
    def _repeating(self, steps: Sequence[Step]) -> Iterator[None]:
        """Repeat each step on a thread of its own until the block ends."""
        ended = threading.Event()

        def repeat(step: Step) -> None:
            with closing(Session(self._rig.cluster.url())) as session:
                while not ended.is_set():
                    step(session)

        with ThreadPoolExecutor(len(steps)) as pool:
            threads = [pool.submit(repeat, step) for step in steps]
            self._threads += threads
            try:
                yield
            finally:
                ended.set()
        for thread in threads:
            thread.result()

    def _chance(self, purpose: str) -> random.Random:
        return random.Random(f"{self._seed} {purpose}")
