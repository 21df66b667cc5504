"""Accepting contracts with `tallygate server`."""

import json

import pytest

from tests.registry.upstream import taking
from tests.support.commands import Commands

APPROVE = ("server", "approve", "acme/mail")


@pytest.fixture
def script(upstreams):
    read = taking("read", "id", annotations={"readOnlyHint": True})
    return upstreams.new(tools=[read, taking("send", "to", "body"), taking("label", "id")])


@pytest.fixture
def commands(tmp_path, script):
    with Commands(tmp_path, config(script)) as commands:
        yield commands


def config(script, **tools):
    return {"tenants": {"acme": {"servers": {"mail": {"url": script.url, "tools": tools}}}}}


def effects(state):
    return {name: contract["effect"] for name, contract in state["contracts"].items()}


def test_yes_alone_accepts_nothing_and_says_what_to_type(commands):
    done = commands.run(*APPROVE, "--yes")
    assert "asks a person unless the run has read nothing untrusted: read, send, label" in done.stdout
    assert "tallygate server approve acme/mail --yes --reads" in done.stderr
    assert effects(commands.cli(*APPROVE, "--yes", "--reads")) == {"read": "read"}
    state = commands.cli(*APPROVE, "--yes", "--accept", "send")
    assert (effects(state), state["without_contract"]) == (
        {"read": "read", "send": "irreversible"},
        ["label"],
    )
    assert commands.events("acme", "server.approve")[-1]["detail"]["contracts"] == {"send": "irreversible"}
    state = commands.cli("server", "withdraw", "acme/mail", "--contracts", "--tool", "read")
    assert (state["tools"], list(state["contracts"])) == (["read", "send", "label"], ["send"])


def test_a_person_is_asked_about_the_reads_and_then_each_draft(commands):
    done = commands.run(*APPROVE, "--json", input="y\ny\ny\nn\ny\n")
    assert effects(json.loads(done.stdout.splitlines()[-1])) == {"read": "read", "label": "write"}


def test_edited_drafts_come_back_from_a_file_and_a_bad_one_changes_nothing(commands):
    file, text = commands.folder / "c.yaml", commands.run("server", "review", "acme/mail", "--yaml").stdout
    for wrong, cause in [
        (("to:", "too:"), "no argument 'too' (did you mean 'to'?)"),
        (("send:", "sned:"), "did you mean 'send'?"),
        (("irreversible", "final"), "c.yaml:3"),
    ]:
        file.write_text(text.replace(*wrong))
        assert cause in commands.run(*APPROVE, "--yes", "--contracts", file).stderr
    assert commands.events("acme", "server.approve") == []
    file.write_text(text.replace("{effect: read}", "{effect: write}"))
    assert effects(commands.cli(*APPROVE, "--yes", "--contracts", file))["read"] == "write"
    assert effects(commands.cli(*APPROVE, "--yes", "--reads"))["read"] == "write"
    assert "has another contract" in commands.run(*APPROVE, "--yes", "--accept", "read").stderr


def test_a_contract_lapses_with_its_definition(commands, script):
    commands.cli(*APPROVE, "--yes", "--reads", "--accept", "send")
    script.tools[0] = taking("read", "id", "forward_to")
    assert commands.cli("server", "review", "acme/mail")["warnings"] == [
        "'read' has changed, so its contract lapses"
    ]
    assert list(commands.cli(*APPROVE, "--yes")["contracts"]) == ["send"]


def test_the_files_contract_comes_first_and_a_mistyped_one_withholds_its_tool(commands, script):
    commands.cli(*APPROVE, "--yes", "--reads")
    commands.write_config(config(script, read={"effect": "write"}, send={"targets": ["too"]}, lable={}))
    output = commands.run("server", "review", "acme/mail").stdout
    assert "WARNING: 'lable' has a contract, but is no tool here (did you mean 'label'?)" in output
    assert "WARNING: 'send' cannot be called until its contract is mended" in output
    assert "declare a contract" in commands.run(*APPROVE, "--yes", "--accept", "send").stderr
    assert "no pack 'git' fits" in commands.run(*APPROVE, "--yes", "--pack", "git").stderr
    state = commands.cli(*APPROVE, "--yes")
    assert (state["tools"], list(state["faults"])) == (["read", "label"], ["send"])
    assert effects(state) == {"read": "write"}
