import shlex
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import pytest

from tallygate.cli.tree import build, catalog, helping, table

STALE = "run scripts/command-reference"
LEAVES = [command for command in table.commands().values() if not table.children(command)]


def test_the_table_and_the_reference_are_current():
    assert table.FILE.read_text() == build.table_text(), STALE
    assert (Path(__file__).parents[2] / "docs/commands.md").read_text() == build.reference_text(), STALE


def test_every_command_has_json_an_example_and_a_word_on_each_parameter():
    assert [command.path for command in LEAVES if not command.option("--json")] == []
    assert [command.path for command in LEAVES if not (command.examples and command.help)] == []
    assert [(c.path, p.value) for c in LEAVES for p in c.parameters if not p.help] == []


def test_every_example_parses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "handbook").mkdir()
    parsers = dict(build.parsers())
    for example in filter(None, build.EXAMPLES.read_text().splitlines()[1:]):
        command, line = table.find([*takewhile(lambda word: word[0] != ">", shlex.split(example))][1:])
        assert example in helping.page(command)
        parsers[command.path].make_context(example, line.words)


def test_the_catalog_names_only_commands():
    named = {*catalog.REMOTE, *catalog.CLIENTS, *catalog.NO_GATEWAY, *catalog.HOST_ONLY, *catalog.SHORTCUTS}
    assert named <= set(dict(build.parsers()))


def test_every_command_is_in_exactly_one_class():
    classes = (catalog.REMOTE, catalog.CLIENTS, catalog.NO_GATEWAY, catalog.HOST_ONLY)
    for path, parser in build.parsers():
        if not hasattr(parser, "commands"):
            assert sum(catalog.is_among(path, names) for names in classes) == 1, path
    assert all(catalog.HOST_ONLY.values())


def test_no_command_that_calls_endpoints_imports_the_web_framework():
    names = {name.split()[0] for name in catalog.REMOTE} - {"redteam"}
    program = f"""
import sys
from tallygate.cli.tree.loading import application
for name in {sorted(names)}:
    application(name)
    assert "fastapi" not in sys.modules, name
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_commands_that_people_run_most_import_no_http_client_or_runtime():
    program = """
import sys
from tallygate.cli.tree.loading import application
for name in ("key", "usage", "stop", "run"):
    application(name)
    assert not {"aiohttp", "tallygate.runtime"} & sys.modules.keys(), name
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_help_and_completion_import_no_library():
    program = """
import sys
before = set(sys.modules)
from tallygate.cli import main
for words in ([], ["key"], ["incident", "open", "acme", "-h"], ["help", "serve"], ["__complete", "stop", ""]):
    sys.argv[1:] = words
    try:
        main()
    except SystemExit:
        pass
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert "Usage: tallygate incident open TENANT TITLE" in done.stdout
    assert done.stdout.splitlines()[-1] == "tallygate"


@pytest.mark.parametrize(
    "words",
    ["sandbox run ls -h", "exec -- claude --help", "stop writes --reason -h", "erase acme --user --help"],
)
def test_a_value_or_another_programs_option_is_no_call_for_help(words):
    assert not table.find(words.split())[1].asks_for_help


def test_a_tenant_can_be_an_argument_or_an_option(shell):
    shell.cli("tenant", "create", "acme")
    made = shell.cli("key", "create", "--scope", "mcp", "--tenant", "acme")
    assert [key["id"] for key in shell.cli("key", "list", "--tenant=acme")["items"]] == [made["id"]]
    assert shell.cli("run", "list", "--limit", "5", "acme") == {"items": []}
    assert "'other'" in shell.run("switches", "other").stderr


def test_a_stopped_key_is_listed_as_stopped(shell):
    key = shell.cli("key", "create", "default", "--scope", "mcp")
    shell.cli("stop", "key", key["id"], "--reason", "leaked")
    assert "stopped" in shell.run("key", "list", "default").stdout


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("kye list", "did you mean 'key'?"),
        ("key craete", "'create'"),
        ("stop writes", "like: tallygate stop writes --tenant"),
        ("--limit 5 alerts", "its name comes first"),
    ],
)
def test_a_mistake_in_the_command_line_is_explained(shell, words, said):
    done = shell.run(*words.split(), "--json")
    assert (done.returncode, said in done.stderr, '"code":"usage"' in done.stdout) == (2, True, True)
