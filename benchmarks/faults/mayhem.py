"""The faults, in an order that the seed gives."""

import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from random import Random

import psutil

from benchmarks.errors import BenchmarkError
from benchmarks.faults.deployments import PATIENCE_SECONDS
from benchmarks.faults.evidence import Episode, Heard, Kill, Ledgers
from benchmarks.faults.host import Clock, Disk
from benchmarks.faults.load import Load
from benchmarks.faults.upstreams import USUAL_MISCHIEF, Upstreams
from tallygate.core import clock

#: The first node gets one kill in this many, so that it mostly lives to take over the work of the dead.
FIRST_NODE_EVERY = 10
KILLS_PER_ROUND = 100
RECOVERY_SECONDS = 30
STEP_SECONDS = 7200
_POLL_SECONDS = 0.02


@dataclass
class Mayhem:
    dice: Random
    deployment: object
    disk: Disk
    upstreams: Upstreams
    load: Load
    ledgers: Ledgers
    outage_seconds: float

    def play(self, kills):
        episodes = [self.restart, self.stall, self.fill_disk, self.break_upstreams, self.step_clocks]
        plan = [self.kill] * kills + episodes * max(kills // KILLS_PER_ROUND, 1)
        self.dice.shuffle(plan)
        for fault in plan:
            if fault != self.kill:
                self.deployment.wait_for_starts()
            fault()
        self.deployment.wait_for_starts()

    def kill(self):
        """Waits for a process to send a write, and strikes then, as its reply arrives, or a little later."""
        moment, delay = self.dice.choice(("now", "at the reply", "later")), self.dice.random()
        first, *others = self.deployment.nodes
        node, victim, ports = self._writing(
            [first] if len(self.ledgers.kills) % FIRST_NODE_EVERY == 1 else others
        )
        if moment == "at the reply":
            awaited = ports & self.upstreams.open_writes
            while awaited and awaited <= self.upstreams.open_writes:
                time.sleep(0.001)
        time.sleep({"now": 0, "at the reply": 0.01, "later": 1}[moment] * delay)
        mid_write = not ports.isdisjoint(self.upstreams.open_writes.copy())
        self.deployment.kill(node, victim)
        self.ledgers.kills.append(Kill(time.monotonic(), mid_write, moment == "at the reply"))

    def restart(self):
        with self._episode("database restart") as episode, self.deployment.crashed():
            if any(node.is_up for node in self.deployment.nodes):
                self._sit_out(episode, total=True)

    def stall(self):
        with self._episode("stalled database") as episode, self.deployment.stalled():
            self._sit_out(episode, total=True)

    def fill_disk(self):
        with self._episode("full disk") as episode:
            with self.disk.full() as fill:
                seen, deadline = len(self.ledgers.exchanges), time.monotonic() + PATIENCE_SECONDS
                while time.monotonic() < deadline and not any(
                    exchange.heard is Heard.STORE_DOWN for exchange in self.ledgers.exchanges[seen:]
                ):
                    time.sleep(_POLL_SECONDS)
                    fill()
                self._sit_out(episode, total=False)
            self.deployment.revive_database()

    def break_upstreams(self):
        with self._episode("broken upstreams"):
            self.upstreams.mischief = 1
            time.sleep(self.outage_seconds / 2)
            self.upstreams.mischief = USUAL_MISCHIEF

    def step_clocks(self):
        """Forwards, and back again. Never into another month, which has a new budget."""
        now = clock.now()
        start, end = clock.month_bounds(now // clock.DAY)
        step = min(STEP_SECONDS, min(now - start, end - now) // clock.SECOND // 2)
        self.deployment.restart_on_own_clocks()
        for offset in (step, 0):
            with self._episode(f"clock step {'forwards' if offset else 'back'}"):
                # By different amounts, so that a replica and its database also disagree.
                for times, own in enumerate(self.deployment.clocks, 1):
                    own.set(times * offset)
                time.sleep(Clock.LAG_SECONDS + self.outage_seconds / 2)

    @contextmanager
    def _episode(self, name):
        episode = Episode(name, time.monotonic(), 0)
        yield episode
        episode.ended = episode.ended or time.monotonic()
        deadline = time.monotonic() + RECOVERY_SECONDS
        while not episode.recovered and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            episode.recovered = self.load.is_served()
        self.ledgers.episodes.append(episode)
        print(
            f"after {len(self.ledgers.kills)} kills: {name}{'' if episode.recovered else ', NOT RECOVERED'}",
            flush=True,
        )

    def _sit_out(self, episode, *, total):
        episode.began, episode.outage, episode.total = time.monotonic(), True, total
        self.load.one_of_each()
        time.sleep(self.outage_seconds)
        episode.ended = time.monotonic()

    def _writing(self, nodes):
        """A process that has a write open at the bank, with its node and its ports."""
        deadline = time.monotonic() + 2 * PATIENCE_SECONDS
        while time.monotonic() < deadline:
            serving = ((node, process) for node in nodes if node.is_up for process in node.processes())
            for node, process in serving if self.upstreams.open_writes else ():
                with suppress(psutil.NoSuchProcess):
                    ports = {connection.laddr.port for connection in process.net_connections("tcp4")}
                    if not ports.isdisjoint(self.upstreams.open_writes.copy()):
                        return node, process, ports
            time.sleep(_POLL_SECONDS)
        self.deployment.wait_for_starts()
        raise BenchmarkError("no process sends writes any more")
