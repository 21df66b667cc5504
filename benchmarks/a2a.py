"""What the A2A door costs a served gateway: `.venv/bin/python -m benchmarks.a2a`."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil

from benchmarks.hosted_runs import cpu
from tests.a2a.plain import plain_agent
from tests.a2a.team import Team, message
from tests.support.gateway import Gateway
from tests.support.loopback import serving

#: The bytes of text in each direction, and how many sends or events are measured.
SIZES = ((200, 1000), (100_000, 100))
CLIENTS = 8
_PROSE = "The parcel left the depot on time and was signed for at the door. "
_UNLIMITED = {"requests_per_minute": 10**6, "run_limits": {"repeats": None}}


def sends(wire, text, count):
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(wire.task, [text] * count))


def events(wire, text, count):
    stream = wire.post("SendStreamingMessage", message=message(text, metadata={"times": count}))
    assert stream.text.count("artifactUpdate") == count


def microseconds(server, work, count):
    before = cpu(server)
    work(count)
    return (cpu(server) - before) / count * 1e6


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(plain_agent()) as url,
        Gateway(Path(folder), {}) as gateway,
    ):
        process = psutil.Process(gateway.start().process.pid)
        team = Team(gateway, SimpleNamespace(settings={"url": url, "unsigned": True}), tenant=_UNLIMITED)
        sends(team.ann, _PROSE, 50)
        for caller, wire in (("a key", team.ann), ("a run", team.in_run())):
            for size, count in SIZES:
                text = _PROSE * (size // len(_PROSE))
                send = microseconds(process, partial(sends, wire, text), count)
                event = microseconds(process, partial(events, wire, text), 10 * count)
                print(f"{caller}, {size:>7,} bytes: {send:,.0f} µs of CPU a send, {event:,.0f} µs an event")
