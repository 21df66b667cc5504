import resource
import threading
from contextlib import ExitStack

import httpx2
import psutil
import pytest

from tests.support import gateway as gateways
from tests.support.gateway import PLAIN_HTTP, Gateway, bearer
from tests.support.provider import Fault
from tests.support.waiting import eventually

pytestmark = pytest.mark.long

#: Leaves 100 seats, of which 5 are kept.
HARD_LIMIT = 328


@pytest.fixture(scope="module")
def cramped(tmp_path_factory, upstream):
    folder = tmp_path_factory.mktemp("cramped")
    program = folder / "tallygate"
    program.write_text(
        f'#!/bin/sh\nulimit -Sn 64\nulimit -Hn {HARD_LIMIT}\nexec "{gateways.TALLYGATE}" "$@"\n'
    )
    program.chmod(0o700)
    with pytest.MonkeyPatch.context() as patch, Gateway(folder, upstream.config(), cold=True) as gateway:
        patch.setattr(gateways, "TALLYGATE", str(program))
        yield gateway.start()


def test_serve_raises_its_soft_limit_on_open_files(cramped):
    assert psutil.Process(cramped.process.pid).rlimit(resource.RLIMIT_NOFILE) == (HARD_LIMIT, HARD_LIMIT)


def test_a_full_worker_sheds_at_every_door_serves_others_and_recovers(cramped, upstream):
    flooder, gate = cramped.tenant(), threading.Event()
    flood, quiet = bearer(cramped.key(flooder)), bearer(cramped.key(cramped.tenant()))
    chat = {"model": "openai/any", "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 10}
    held = chat | {"model": f"openai/{upstream.script(Fault(after=2, gate=gate))}", "stream": True}
    path, limits = "/v1/chat/completions", httpx2.Limits(max_connections=None)
    with (
        httpx2.Client(base_url=cramped.url, limits=limits, timeout=60, **PLAIN_HTTP) as http,
        ExitStack() as stack,
    ):
        stack.callback(gate.set)
        streams = [
            stack.enter_context(http.stream("POST", path, json=held, headers=flood)) for _ in range(95)
        ]
        for door in (path, "/mcp", "/a2a/any", "/actions"):
            shed = http.post(door, json=chat, headers=flood)
            assert (shed.status_code, shed.headers["retry-after"]) == (429, "1"), door
            assert "too many requests open" in shed.text
        assert http.post(path, json=chat, headers=quiet).status_code == 200
        assert http.get("/healthz").status_code == 200
        gate.set()
        assert all(b"[DONE]" in stream.read() for stream in streams)
        assert http.post(path, json=chat, headers=flood).status_code == 200
    assert eventually(lambda: any("overloaded" in str(event) for event in cramped.events(flooder)))
    assert "Traceback" not in cramped.log()
