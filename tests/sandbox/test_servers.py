"""Stdio servers under their approved permissions, probed with files and loopback servers of the test's."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.browser.shop import Site
from tests.support import needs
from tests.support.gateway import Gateway
from tests.support.loopback import serving
from tests.support.mcp_team import Wire, said
from tests.support.waiting import eventually

pytestmark = pytest.mark.long

LOOPBACK = {"profiles": {"local": {"allow_networks": ["127.0.0.1/32"]}}, "servers": {"profile": "local"}}


def nosy(folder, permissions, *args):
    shutil.copy(Path(__file__).with_name("nosy_server.py"), folder)
    return {
        "command": "/usr/bin/python3",
        "args": ["nosy_server.py", *args],
        "env": {"COLOUR": "red", "SHAPE": "box"},
        "tools": {"attempt": {"effect": "read", "outbound": False}},
        "manifest": {"permissions": permissions},
    }


def config(server, sandbox=LOOPBACK, **tenant):
    return {"sandbox": sandbox, "tenants": {"acme": {"servers": {"app": server}, **tenant}}}


def wire(gateway):
    return Wire(gateway.http, "/mcp/app", gateway.key("acme"), "stateless", {})


def attempts(gateway):
    connection = wire(gateway)
    return lambda action, subject: said(connection.call("attempt", action=action, subject=str(subject)))


def findings(gateway):
    return {one["rule"]: one["message"] for one in gateway.cli("server", "review", "acme/app")["findings"]}


def test_a_server_reaches_what_was_approved_and_no_more(tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "note"
    outside.write_text("private")
    (tmp_path / "out").mkdir()
    listed, unlisted = Site(), Site()
    with serving(listed.app) as url, serving(unlisted.app) as other:
        permissions = {
            "filesystem": {"read": ["."], "write": ["out"]},
            "network": [url.removeprefix("http://")],
            "secrets": ["COLOUR"],
        }
        server = nosy(tmp_path, permissions, other)
        with Gateway(tmp_path, config(server, registry={"on_drift": "isolate"})) as gateway:
            found = findings(gateway)
            assert "'127.0.0.1', and was refused (domain_denied)" in found["connection_refused"]
            assert "'SHAPE'" in found["variable_withheld"]
            gateway.cli("server", "approve", "acme/app", "--yes")
            permissions["filesystem"]["read"].append(str(outside))
            gateway.write_config(config(server, registry={"on_drift": "isolate"}))
            attempt = attempts(gateway.start())
            assert "nosy" not in attempt("read", "tallygate.yaml")
            assert attempt("read", outside) == attempt("read", gateway.home / "tallygate.db") == "failed"
            assert (attempt("write", "here"), attempt("write", "out/there")) == ("failed", 7)
            assert (attempt("env", "COLOUR"), attempt("env", "SHAPE")) == ("red", None)
            assert "Tea costs" in attempt("fetch", f"{url}/prices")
            assert (attempt("fetch", other), unlisted.paths) == ("failed", [])
            assert {event["outcome"] for event in gateway.events("acme", "sandbox.connect")} == {
                "ok",
                "denied",
            }

            gateway.cli("server", "approve", "acme/app", "--yes")
            eventually(lambda: attempt("read", outside) == "private")
            (tmp_path / "drift").touch()
            eventually(lambda: attempt("write", "out/there") == "failed")
            assert attempt("read", "out/there") == "written"
        assert "Traceback" not in gateway.log()


def test_a_script_that_its_permissions_leave_out_is_blamed_on_the_sandbox(tmp_path):
    with Gateway(tmp_path, config(nosy(tmp_path, {}))) as gateway:
        assert "its sandbox has only what" in gateway.run("server", "review", "acme/app").stderr


def test_the_real_filesystem_server_runs_under_the_draft_from_its_review(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "private").mkdir()
    server = {"command": needs.node_program("mcp-server-filesystem"), "args": ["./docs"]}
    server["tools"] = {name: {"approval": "never"} for name in ("write_file", "read_text_file")}
    env = {"PATH": needs.NODE_PATH}
    with Gateway(tmp_path, config(server, {}), env=env) as gateway:
        draft = json.loads(re.search(r"permissions: (.*)}`", findings(gateway)["unsandboxed"])[1])
        assert draft["filesystem"] == {"read": [], "write": [str(tmp_path / "docs")]}
        draft["filesystem"]["read"].append("docs/private")
        gateway.write_config(config(server | {"manifest": {"permissions": draft}}, {}))
        assert "unsandboxed" not in findings(gateway)
        gateway.cli("server", "approve", "acme/app", "--yes")
        files, text = wire(gateway.start()), "tea " * 100_000
        path = str(tmp_path / "docs" / "a.txt")
        assert not files.call("write_file", path=path, content=text).get("isError")
        assert files.call("read_text_file", path=path)["content"][0]["text"] == Path(path).read_text() == text
        denied = files.call("write_file", path=str(tmp_path / "docs" / "private" / "a.txt"), content="")
        assert "EROFS" in denied["content"][0]["text"]


def test_a_deployment_can_require_the_sandbox(tmp_path):
    server = nosy(tmp_path, None)
    with Gateway(tmp_path, config(server, {"servers": {"require": True}})) as gateway:
        done = gateway.run("server", "approve", "acme/app", "--yes")
        assert done.returncode
        assert "every server must run in the sandbox" in done.stderr + done.stdout
        assert "nosy_server.py" in done.stderr + done.stdout


def test_with_no_sandbox_the_operators_server_runs_unless_one_is_required(tmp_path):
    server = nosy(tmp_path, {})
    with Gateway(tmp_path, config(server, {}), env={"PATH": str(tmp_path)}) as gateway:
        assert "sandbox_unavailable" in findings(gateway)
        assert "servers run unsandboxed" in gateway.run("doctor").stdout
        gateway.cli("server", "approve", "acme/app", "--yes")
        assert attempts(gateway.start())("env", "COLOUR") is None
        assert "acme/app runs unsandboxed" in gateway.log()
        gateway.write_config(config(server, {"servers": {"require": True}}))
        assert gateway.run("server", "approve", "acme/app", "--yes").returncode
        assert "no stdio server starts" in gateway.run("doctor").stdout


def test_a_permitted_folder_that_is_missing_stops_the_server(tmp_path):
    with Gateway(tmp_path, config(nosy(tmp_path, {"filesystem": {"read": ["gone"]}}))) as gateway:
        done = gateway.run("server", "approve", "acme/app", "--yes")
        assert done.returncode
        assert "does not exist" in done.stderr + done.stdout
