"""Two replicas with homes of their own, on the application's role, behind the shipped nginx config."""

import json
import shutil
import socket
import subprocess
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2

from tests.support import needs
from tests.support.gateway import PLAIN_HTTP, Gateway
from tests.support.waiting import eventually, free_port

NGINX_CONFIG = Path(__file__).parents[2] / "deploy" / "nginx" / "nginx.conf"
DRAIN_DELAY = 2
#: The file `ahead` beside it holds the seconds that the host's clock is wrong by.
_WRONG_CLOCK = """
import pathlib, time
true, ahead = time.time_ns, pathlib.Path(__file__).with_name("ahead")
time.time_ns = lambda: true() + int(ahead.read_text() or 0) * 10**9
time.time = lambda: time.time_ns() / 10**9
"""


def with_roles(postgres, folder):
    """The URLs of a new database, by duty."""
    administrator = Gateway(folder, database_url=postgres.empty_database())
    return administrator.cli("database", "setup-roles", "--prefix", f"t{uuid.uuid4().hex}")


def set_host_clock(replica, ahead):
    (replica.folder / "ahead").write_text(str(ahead))


@contextmanager
def cluster(postgres, tmp_path_factory, config):
    """Gives a `Gateway` that is reached through nginx, with `replicas`. The second's clock is wrong."""
    port, folders = free_port(), [tmp_path_factory.mktemp("replica") for _ in range(2)]
    nginx = needs.program("nginx")
    urls, config = with_roles(postgres, folders[0]), config | {"public_url": f"http://127.0.0.1:{port}"}
    env = {"TALLYGATE_DRAIN_DELAY": str(DRAIN_DELAY)}
    with ExitStack() as stack:
        first = stack.enter_context(Gateway(folders[0], config, database_url=urls["app"], env=env)).start()
        second = Gateway(
            folders[1], config, database_url=urls["app"], env=env | {"PYTHONPATH": str(folders[1])}
        )
        (second.folder / "sitecustomize.py").write_text(_WRONG_CLOCK)
        set_host_clock(second, 3600)
        shutil.copytree(first.home / "secrets", second.home / "secrets")
        stack.enter_context(second).start()
        front = stack.enter_context(Gateway(folders[0], database_url=urls["app"]))
        front.replicas, front.urls, front.url = [first, second], urls, config["public_url"]
        front.access_log = stack.enter_context(
            _balancing(nginx, tmp_path_factory.mktemp("nginx"), port, front)
        )
        front.http = stack.enter_context(httpx2.Client(base_url=front.url, timeout=60, **PLAIN_HTTP))
        yield front
        assert "Traceback" not in first.log() + second.log()


@contextmanager
def _balancing(nginx, folder, port, front):
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    text = NGINX_CONFIG.read_text()
    for old, new in {
        "127.0.0.1:8700;": f"127.0.0.1:{port};",
        "127.0.0.1:8701 ": f"{front.replicas[0].url.removeprefix('http://')} ",
        "127.0.0.1:8702 ": f"{front.replicas[1].url.removeprefix('http://')} ",
        "/var/log/nginx": str(folder),
        "\nhttp {": "\nhttp {" + "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds),
    }.items():
        assert old in text
        text = text.replace(old, new)
    (folder / "nginx.conf").write_text(text)
    options = [
        "-c",
        folder / "nginx.conf",
        "-e",
        folder / "error.log",
        "-g",
        f"daemon off; pid {folder}/pid;",
    ]
    with subprocess.Popen([nginx, *options], env={}) as process:
        try:
            eventually(lambda: _listens(port))
            yield folder / "access.log"
        finally:
            process.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def database_command(gateway, url, *arguments):
    """Its exit status and its JSON."""
    done = gateway.run("database", *arguments, "--json", env={"TALLYGATE_DATABASE_URL": url})
    assert "Traceback" not in done.stderr, done.stderr
    return done.returncode, json.loads(done.stdout)


@contextmanager
def under_load(call):
    """Calls again and again until the block ends, and gives the list of the statuses."""
    statuses, done = [], threading.Event()

    def go_on():
        while not done.wait(0.02):
            statuses.append(call().status_code)

    with ThreadPoolExecutor(1) as pool:
        calling = pool.submit(go_on)
        try:
            eventually(lambda: statuses)
            yield statuses
        finally:
            done.set()
            calling.result()
