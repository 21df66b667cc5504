import asyncio
import os
import signal
import subprocess
import sys

import psutil
import pytest

from tallygate import sandbox
from tallygate.config.sandbox import Sandbox
from tallygate.sandbox import Limit, nobody, usage
from tests.sandbox.probes import Sleeper, lines, python, settings, shell
from tests.support import needs
from tests.support.waiting import eventually

pytestmark = pytest.mark.anyio

FORKS = """
import os, time
made = 0
try:
    while made < 40:
        if not os.fork():
            time.sleep(60)
        made += 1
except BlockingIOError:
    print(made)
else:
    time.sleep(60)
"""


async def test_it_is_not_root_inside_or_outside_and_has_no_capabilities():
    status = dict(line.split(":\t") for line in lines(await shell("cat /proc/self/status")))
    assert status["Uid"].split() == ["1000"] * 4
    assert {int(status[f"Cap{kind}"], 16) for kind in ("Inh", "Prm", "Eff", "Bnd", "Amb")} == {0}
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    sleeper = Sleeper()
    async with await sandbox.start(settings(), sandbox.Job(sleeper.command.split())):
        assert 0 not in eventually(sleeper.running)[0].uids()
    assert not sleeper.running()


async def test_the_filter_refuses_calls_that_would_otherwise_work():
    code = """
import ctypes, os
libc = ctypes.CDLL(None, use_errno=True)
for call in (lambda: libc.ptrace(0, 0, 0, 0), lambda: libc.unshare(0), lambda: libc.memfd_create(b"x", 0)):
    print(call(), ctypes.get_errno())
print(sorted(name for name in os.listdir("/proc") if name.isdigit()))
"""
    assert lines(await python(code)) == ["-1 1", "-1 1", "-1 38", "['1', '2']"]


async def test_the_whole_tree_is_killed_on_timeout():
    sleeper = Sleeper()
    script = f"trap '' TERM; setsid {sleeper.command} & ({sleeper.command} &); {sleeper.command}"
    done = await shell(script, timeout=0.3)
    assert (done.status, done.limit, sleeper.running()) == (137, Limit.TIME, [])


async def test_nothing_outlives_the_command_or_a_cancelled_caller():
    sleeper = Sleeper()
    assert (await shell(f"setsid {sleeper.command} &")).status == 0
    assert not sleeper.running()
    for delay in (0.001, 0.2):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(shell(sleeper.command), delay)
        assert not sleeper.running()


@pytest.mark.long
async def test_the_tree_dies_with_the_gateway():
    sleeper = Sleeper()
    script = f"setsid {sleeper.command} & {sleeper.command}"
    code = f"import asyncio; from tests.sandbox.probes import shell; asyncio.run(shell({script!r}))"
    with subprocess.Popen([sys.executable, "-c", code], cwd=needs.ROOT) as gateway:
        try:
            eventually(lambda: len(sleeper.running()) == 2)
        finally:
            gateway.kill()
    eventually(lambda: not sleeper.running())


async def test_the_number_of_processes_is_limited():
    assert 5 <= int(lines(await python(FORKS, {"processes": 10}))[0]) < 10


async def test_a_root_that_cannot_become_nobody_is_held_by_the_watch(monkeypatch):
    monkeypatch.setattr(nobody, "prepare", lambda: False)
    done = await python(FORKS, {"processes": 10})
    assert done.limit is Limit.PROCESSES if os.geteuid() == 0 else int(done.stdout) < 10


@pytest.mark.long
async def test_cpu_time_is_counted_over_all_processes():
    done = await shell("for n in 1 2 3; do (while :; do :; done) & done; wait", {"cpu_seconds": 1})
    assert done.limit is Limit.CPU


async def test_memory_is_limited_for_one_process_and_for_all_together():
    assert b"MemoryError" in (await python("bytearray(100 * 2**20)", {"memory_mb": 64})).stderr
    hold = "import os, time; os.fork(); os.fork(); held = b'x' * 30 * 2**20; time.sleep(60)"
    assert (await python(hold, {"memory_mb": 64})).limit is Limit.MEMORY


async def test_disk_is_limited_in_each_place_that_it_can_write(tmp_path):
    script = f"""for place in . ~ /tmp /dev/shm; do
        for n in 1 2 3; do head -c 512K /dev/zero >$place/$n; done; cat $place/? | wc -c
    done; head -c 3M /dev/zero >{tmp_path}/big; true"""
    assert lines(await shell(script, {"disk_mb": 1}, write=[tmp_path])) == [str(2**20)] * 4
    assert (tmp_path / "big").stat().st_size == 2**20


async def test_empty_files_are_limited_too(monkeypatch):
    monkeypatch.setattr(usage, "MAX_FILES", 50)
    assert (await shell("touch $(seq 100); sleep 60")).limit is Limit.DISK


async def test_output_is_cut_and_the_command_stopped():
    done = await shell("yes", {"output_mb": 1})
    assert (done.limit, len(done.stdout)) == (Limit.OUTPUT, 2**20)


async def test_a_server_has_pipes_signals_and_no_time_limit():
    job = sandbox.Job(["sh", "-c", "trap 'exit 7' TERM; read line; echo got $line; sleep 60 & wait"])
    async with await sandbox.start(settings(timeout=0.01), job) as server:
        await asyncio.sleep(0.25)
        server.stdin.write(b"this\n")
        assert (server.stdout.readline(), server.poll()) == (b"got this\n", None)
        server.send_signal(signal.SIGTERM)
        assert await server.wait() == 7


async def test_sandboxes_side_by_side_leave_nothing_open():
    await shell("true", inputs={"a": b""}, network=["a.test"])
    before = psutil.Process().num_fds()
    jobs = (shell("cat $INPUTS/n", inputs={"n": b"%d" % n}, network=["a.test"] * (n % 2)) for n in range(6))
    assert [int(done.stdout) for done in await asyncio.gather(*jobs)] == [*range(6)]
    assert psutil.Process().num_fds() <= before


async def test_without_bubblewrap_nothing_runs_and_the_reason_is_given(monkeypatch, tmp_path):
    assert await sandbox.why_unavailable(settings()) is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "bubblewrap is not installed" in str(await sandbox.why_unavailable(settings()))
    with pytest.raises(sandbox.NoSandbox):
        await shell("true")


@pytest.mark.long
async def test_node_fits_the_default_profile():
    needs.program("node")
    job = sandbox.Job(["node", "-e", "require('fs').promises.readdir('.').then(console.log)"], from_host=True)
    assert lines(await sandbox.run(Sandbox(), job)) == ["[]"]


@pytest.mark.long
async def test_chromium_fits_the_large_profile():
    command = [needs.program("chromium"), "--headless", "--no-sandbox", "--screenshot=page.png"]
    page = {"page.html": b"<h1>Hello</h1>"}
    job = sandbox.Job([*command, f"file://{sandbox.INPUTS}/page.html"], page, profile="large", timeout=50)
    done = await sandbox.run(Sandbox(), job)
    assert [file.media_type for file in done.files] == ["image/png"], done
