import os
import pty
import select
import subprocess
import time
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.gateway import TALLYGATE

PATIENCE = 30
SHELLS = {
    "bash": (["--norc", "-i"], 'eval "$(tallygate completion bash)"'),
    "zsh": (["-f", "-i"], 'eval "$(tallygate completion zsh)"'),
    "fish": (["--no-config", "-i"], "tallygate completion fish | source"),
}


def offers(shell, line):
    return [
        offer.partition("\t")[0] for offer in shell.run("__complete", *line.split(" ")).stdout.splitlines()
    ]


def test_commands_options_choices_and_tenants_are_offered(shell):
    assert offers(shell, "usage ") == []
    assert not shell.home.exists()
    shell.cli("tenant", "create", "acme")
    assert offers(shell, "knowledge snapshot r") == ["rollback"]
    assert offers(shell, "key create acme --sc") == ["--scope"]
    assert offers(shell, "usage acme --by m") == ["model"]
    assert offers(shell, "stop writes --tenant a") == offers(shell, "usage a") == ["acme"]
    assert offers(shell, "server review a") == ["acme/"]
    assert offers(shell, "exec -- claude --") == offers(shell, "policy test ") == []


class Terminal:
    def __init__(self, command, shell):
        self._own, theirs = pty.openpty()
        env = shell.env | {"TERM": "xterm", "PATH": f"{Path(TALLYGATE).parent}:{shell.env['PATH']}"}
        self.process = subprocess.Popen(
            command, cwd=shell.folder, env=env, preexec_fn=lambda: os.login_tty(theirs), pass_fds=[theirs]
        )
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._own)

    def expect(self, wanted, typing=""):
        os.write(self._own, typing.encode())
        seen, deadline = b"", time.monotonic() + PATIENCE
        while wanted.encode() not in seen:
            assert select.select([self._own], [], [], max(deadline - time.monotonic(), 0))[0], seen
            seen += os.read(self._own, 4096)


@pytest.mark.long
@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes_a_whole_command(shell, name):
    shell.cli("tenant", "create", "acme")
    (shell.folder / "rules.cedar").write_text("")
    options, setup = SHELLS[name]
    with Terminal([needs.program(name), *options], shell) as terminal:
        terminal.expect("is-set", f"{setup}; printf 'is-%s\\n' set\n")
        terminal.expect('"author"', "tallygate pol\tact\tac\trul\t--js\t\n")
        terminal.expect("'acme' has no server 'x'", "tallygate server rev\tac\tx\n")


@pytest.mark.long
def test_progress_is_shown_only_on_a_terminal(shell):
    shell.cli("tenant", "create", "acme")
    assert shell.run("audit", "verify").stderr == ""
    with Terminal([TALLYGATE, "audit", "verify"], shell) as terminal:
        terminal.expect("Verifying")
