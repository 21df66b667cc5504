import asyncio
import hashlib
import os
import sys

import pytest

from tallygate import sandbox
from tallygate.config.manifests import Permissions
from tallygate.core.errors import Refusal
from tests.sandbox.probes import lines, python, settings, shell

pytestmark = pytest.mark.anyio

KEY = "ghp_" + "Zk3vQ8mXw1Lp7RtY5nBc2HsD9fJg4KaE6uVo"


def reasons(done):
    return {each.path: each.reason for each in done.withheld}


async def test_status_streams_and_input_are_passed_on():
    job = sandbox.Job(["sh", "-c", "cat /dev/stdin; echo bad >/dev/stderr; exit 3"])
    done = await sandbox.run(settings(), job, b"in")
    assert (done.status, done.stdout, done.stderr, done.limit) == (3, b"in", b"bad\n", None)
    assert (await sandbox.run(settings(), sandbox.Job(["no-such-program"]))).status == 127


async def test_the_workspace_is_new_each_time():
    await shell("touch left /tmp/left")
    assert lines(await shell("ls -A . /tmp")) == [".:", "", "/tmp:"]


async def test_only_what_is_permitted_can_be_read_or_written(tmp_path):
    for name in ("read", "write", "other"):
        (tmp_path / name).mkdir(0o700)
        (tmp_path / name / "file").write_text(f"{name}\n")
    (tmp_path / "write/link").symlink_to(tmp_path / "other/file")
    script = f"""cd {tmp_path}; cat read/file other/file write/link write/../other/file $INPUTS/a/b
    for place in read/file write/file write/link $INPUTS/a/b $INPUTS/c /new /dev/new /usr/new /etc/hosts
    do (echo changed >$place) && echo $place; done; true"""
    done = await shell(
        script, read=[tmp_path / "read"], write=[tmp_path / "write"], inputs={"a/b": b"input\n"}
    )
    assert lines(done) == ["read", "input", "write/file"]
    held = [(tmp_path / name / "file").read_text() for name in ("read", "write", "other")]
    assert held == ["read\n", "changed\n", "other\n"]


async def test_what_it_makes_belongs_to_the_folders_owner_and_is_never_set_id(tmp_path):
    await shell(
        f"cd {tmp_path}; touch made; chmod 755 made; chmod u+s made; chmod g+s made", write=[tmp_path]
    )
    found = (tmp_path / "made").stat()
    assert (found.st_uid, found.st_mode & 0o7777) == (os.geteuid(), 0o755)


async def test_credentials_and_the_gateways_home_stay_hidden_in_a_permitted_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TALLYGATE_HOME", str(tmp_path / "state/gateway"))
    for name in (".ssh/id", ".aws/credentials", ".netrc", "state/gateway/root.key", "config", "notes"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{name}\n")
    (tmp_path / "alias").symlink_to("state")
    script = (
        f"cd {tmp_path}; mv state moved; touch state/gateway/x; cat .[as]*/* .netrc config */gateway/* notes"
    )
    done = await shell(script, write=[tmp_path], hidden=[tmp_path / "config"])
    assert done.stdout == b"notes\n"
    assert [path.name for path in tmp_path.glob("state/gateway/*")] == ["root.key"]
    for path in (tmp_path / "alias/gateway", tmp_path / ".ssh/id", "/", "/proc/self"):
        with pytest.raises(Refusal, match="cannot be shown"):
            await shell("true", read=[path])


async def test_a_folder_is_found_by_the_link_that_named_it(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/file").write_text("here")
    (tmp_path / "link").symlink_to("real")
    assert lines(await shell(f"cat {tmp_path}/link/file", read=[tmp_path / "link"])) == ["here"]


async def test_a_link_that_one_sandbox_plants_shows_the_next_nothing(tmp_path):
    (tmp_path / "work/a/docs").mkdir(parents=True)
    (tmp_path / "private/docs").mkdir(parents=True)
    granted = {"write": [tmp_path / "work"], "read": [tmp_path / "work/a/docs"]}
    assert lines(await shell(f"cd {tmp_path}/work && mv a b && ln -s ../private a", **granted)) == []
    with pytest.raises(Refusal, match="by a link"):
        await shell("true", **granted)


async def test_it_gets_only_the_secrets_that_were_granted(monkeypatch):
    monkeypatch.setenv("OF_THE_GATEWAY", "fake")
    job = sandbox.Job(
        ["sh", "-c", "env; cat /proc/1/environ /proc/1/cmdline"],
        permissions=Permissions(secrets=["GRANTED", "OF_THE_GATEWAY"]),
        secrets={"GRANTED": "fake-one", "OTHER": "fake-two"},
    )
    said = (await sandbox.run(settings(), job)).stdout
    assert b"GRANTED=fake-one" in said
    assert b"OTHER" not in said
    assert b"OF_THE_GATEWAY" not in said


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ({"inputs": {"../x": b""}}, "plain relative path"),
        ({"inputs": {"a/" * 1500 + "a": b""}}, "plain relative path"),
        ({"inputs": {"/x": b""}}, "plain relative path"),
        ({"inputs": {"a": b"", "a/b": b""}}, "cannot be written"),
        ({"env": {"A": "x\0--bind"}}, "NUL"),
        ({"env": {"A=B": "x"}}, "name of a variable"),
        ({"read": ["/no/such/folder"]}, "does not exist"),
        ({"network": ["https://a.test/"]}, "not a domain"),
        ({"cwd": "/no/such/folder"}, "could not be set up"),
    ],
)
async def test_a_job_that_cannot_be_set_up_is_refused(job, cause):
    with pytest.raises(Refusal, match=cause):
        await shell("true", **job)


async def test_this_python_runs_from_wherever_it_is_installed():
    job = sandbox.Job([sys.executable, "-c", "import sys; print(sys.prefix)"], from_host=True)
    assert lines(await sandbox.run(settings(), job)) == [sys.prefix]


async def test_a_version_managers_shim_is_followed(tmp_path, monkeypatch):
    root = tmp_path / ".nodenv"
    scripts = {
        "shims/tool": "exit 1",
        "bin/nodenv": f"echo {root}/versions/1/bin/$2",
        "versions/1/bin/tool": f"ls {root} {root}/versions/1",
        "versions/1/private/notes": "",
    }
    for name, script in scripts.items():
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text(f"#!/bin/sh\n{script}\n")
        (root / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{root}/shims:{root}/bin:{os.environ['PATH']}")
    done = await sandbox.run(settings(), sandbox.Job(["tool"], from_host=True))
    assert lines(done) == [f"{root}:", "versions", "", f"{root}/versions/1:", "bin"]


async def test_files_come_out_checked_hashed_and_untrusted(tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    code = f"""
import os
os.mkdir("sub")
for name, text in {{
    "sub/报告.csv": "a,b", "run.sh": "ls", "fake.png": "text", "binary.txt": "\\0", ".hidden.txt": "",
    "two\\nlines.txt": "", "key.txt": "{KEY}", "people.txt": "ann.lee@gmail.com", "big.txt": "x" * 2**21,
}}.items():
    open(name, "w").write(text)
os.symlink("{tmp_path}/outside.txt", "link.txt")
os.symlink("{tmp_path}", "folder")
os.mkfifo("pipe.txt")
"""
    done = await python(code, {"outputs": {"max_mb": 1}})
    [file] = done.files
    assert (file.path, file.data, file.media_type, file.trust) == (
        "sub/报告.csv",
        b"a,b",
        "text/csv",
        "untrusted",
    )
    assert file.sha256 == hashlib.sha256(b"a,b").hexdigest()
    assert reasons(done) == {
        **dict.fromkeys(["run.sh", "fake.png", "binary.txt"], "type"),
        **dict.fromkeys([".hidden.txt", "two\\nlines.txt"], "path"),
        **dict.fromkeys(["link.txt", "folder"], "link"),
        "key.txt": "secret",
        "people.txt": "personal_data",
        "big.txt": "size",
        "pipe.txt": "special",
    }


async def test_outputs_follow_the_jobs_patterns_and_the_profiles_rules():
    rules = {"outputs": {"max_files": 1, "personal_data": "flag"}}
    done = await shell("echo ann.lee@gmail.com | tee a.txt b.txt c.md", rules, outputs=["*.txt"])
    assert [(file.path, file.personal_data) for file in done.files] == [("a.txt", ["email"])]
    assert reasons(done) == {"b.txt": "count"}


async def test_a_file_is_withheld_unless_the_malware_scanner_passes_it():
    async def clamd(reader, writer):
        sent = await reader.readuntil(b"\n\0\0\0\0")
        writer.write(b"stream: Test.Mark FOUND\0" if b"marked" in sent else b"stream: OK\0")
        writer.close()

    script = "echo marked >a.txt; echo plain >b.txt"
    async with await asyncio.start_server(clamd, "127.0.0.1") as server:
        profile = {"clamd": f"127.0.0.1:{server.sockets[0].getsockname()[1]}"}
        done = await shell(script, profile)
    assert ([file.path for file in done.files], reasons(done)) == (["b.txt"], {"a.txt": "malware"})
    assert set(reasons(await shell(script, profile)).values()) == {"scanner_unavailable"}
