import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial

import pytest

from tests.runs.holder import Holder
from tests.support import needs
from tests.support.gateway import TALLYGATE, Gateway
from tests.support.waiting import eventually

SHOW_VARIABLES = [sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"]
WAIT = """
import os, signal, sys, time
seen = []
signal.signal(signal.SIGINT, lambda *_: seen.append(1))
print(os.environ["TALLYGATE_KEY"], flush=True)
while not seen:
    time.sleep(0.02)
time.sleep(0.3)
sys.exit(40 + len(seen))
"""


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, upstream):
    config = upstream.config() | {"tenants": {"acme": {}}}
    config["providers"]["openai"]["api_key"] = "${ODDLY_NAMED}"
    with Gateway(tmp_path_factory.mktemp("exec"), config, env={"ODDLY_NAMED": "real-secret"}) as served:
        yield served.start()


@contextmanager
def waiting_agent(gateway, *options, env=None, launcher=(), **more):
    """Gives `exec`, and the holder of its agent's token."""
    command = [*launcher, TALLYGATE, "exec", *options, "--", sys.executable, "-c", WAIT]
    # A shell's background job ignores SIGINT, and `exec` would inherit that from the tests.
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    more = {"stdin": subprocess.DEVNULL, "start_new_session": True, "preexec_fn": interruptible} | more
    env = gateway.env | (env or {})
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True, **more) as process:
        try:
            yield process, Holder(gateway, "acme", process.stdout.readline().strip(), None)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_the_agent_gets_a_token_and_no_real_key(gateway):
    secrets = dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY"], "real-secret")
    secrets["MY_HEADER"] = f"Bearer {gateway.key('acme')}"
    done = gateway.run("exec", "--user", "alice", "--", *SHOW_VARIABLES, env=secrets | {"EDITOR": "vi"})
    seen = json.loads(done.stdout)
    assert not set(secrets.values()) & set(seen.values())
    assert "TALLYGATE_HOME" not in seen
    assert (seen["EDITOR"], seen["OPENAI_BASE_URL"]) == ("vi", f"{gateway.url}/v1")
    assert not Holder(gateway, "acme", seen["OPENAI_API_KEY"], None).works()
    shown = gateway.cli("run", "show", seen["TALLYGATE_RUN"])
    assert (shown["status"], shown["user"], shown["strength"]) == ("ended", "alice", "operator")
    assert seen["TALLYGATE_RUN"] in gateway.run("run", "list").stdout


def test_a_key_alone_will_do_on_the_gateways_machine(gateway):
    env = {"TALLYGATE_KEY": gateway.key("acme", "runs", "gateway", "mcp")}
    done = gateway.run("exec", "--", *SHOW_VARIABLES, env=env)
    assert json.loads(done.stdout)["TALLYGATE_URL"] == gateway.url
    assert "real-secret" not in done.stdout


def test_the_home_is_hidden_and_the_config_cannot_be_changed(gateway):
    needs.program("bwrap")
    key = gateway.home / "secrets" / "root.key"
    script = 'cat "$1"; echo "# changed" >> tallygate.yaml; echo kept > work.txt; exit 7'
    done = gateway.run("exec", "--", "sh", "-c", script, "sh", key)
    assert (done.returncode, done.stdout) == (7, "")
    assert "warning" not in done.stderr
    assert "changed" not in (gateway.folder / "tallygate.yaml").read_text()
    assert (gateway.folder / "work.txt").read_text() == "kept\n"


def test_it_says_when_it_cannot_hide_the_home(gateway, tmp_path):
    done = gateway.run("exec", "--", sys.executable, "-c", "", env={"PATH": str(tmp_path)})
    assert done.returncode == 0
    assert "cannot hide the gateway's home" in done.stderr


@pytest.mark.parametrize(
    ("hiding", "number", "status"),
    [("--hide", signal.SIGINT, 41), ("--hide", signal.SIGTERM, 143), ("--no-hide", signal.SIGTERM, 143)],
)
def test_signals_reach_the_agent(gateway, hiding, number, status):
    with waiting_agent(gateway, hiding) as (process, agent):
        assert agent.chat().status_code == 200
        process.send_signal(number)
        assert process.wait() == status
        assert not agent.works()


def test_ctrl_c_reaches_the_agent_once(gateway):
    keyboard, terminal = pty.openpty()
    launcher = [needs.program("setsid"), "--ctty"]
    with waiting_agent(gateway, launcher=launcher, stdin=terminal, start_new_session=False) as (process, _):
        os.write(keyboard, b"\x03")
        assert process.wait() == 41
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("with_key", [False, True])
def test_the_token_lives_as_long_as_exec_does(gateway, tmp_path, with_key):
    key = gateway.key("acme", "gateway", "runs")
    remote = {"TALLYGATE_URL": gateway.url, "TALLYGATE_KEY": key, "TALLYGATE_HOME": str(tmp_path / "none")}
    with waiting_agent(gateway, "--linger", "1s", env=remote if with_key else None) as (process, agent):
        time.sleep(1.2)
        eventually(agent.works)
        process.kill()
        eventually(lambda: not agent.works())
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["--", "no-such-agent"], {}, "there is no program 'no-such-agent'"),
        (["--tenant", "acne", "--", "true"], {}, "did you mean 'acme'"),
        (["--duration", "30d", "--", "true"], {}, "'duration'"),
        (["--", "true"], {"TALLYGATE_KEY": "ak_0", "TALLYGATE_HOME": "none"}, "TALLYGATE_URL"),
    ],
)
def test_mistakes_are_named(gateway, arguments, env, message):
    done = gateway.run("exec", *arguments, env=env)
    assert done.returncode == 1
    assert message in done.stderr
