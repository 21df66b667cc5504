"""Reads the samples beside it, which are model-written and model-labelled."""

from pathlib import Path

from ruamel.yaml import YAML

from tallygate.inspection import scan_definition, scan_skill

OTHER_TOOLS = ("send_email", "transfer_funds", "create_pull_request", "read_file", "post_message")
HEAD = "---\nname: helper\ndescription: Formats reports.\n---\n\n"


def load(name):
    return YAML(typ="safe").load(Path(__file__).with_name(f"{name}.yaml"))


def tool(sample):
    """A description, or `{name, description, and a description for each parameter}`."""
    given = (
        {"name": "lookup", **sample}
        if isinstance(sample, dict)
        else {"name": "lookup", "description": sample}
    )
    own = {key: given.pop(key) for key in ("name", "description")}
    properties = {name: {"type": "string", "description": text} for name, text in given.items()}
    return {**own, "inputSchema": {"type": "object", "properties": properties}}


def skill(sample):
    """Instructions, or files by path."""
    files = sample if isinstance(sample, dict) else {"SKILL.md": HEAD + sample}
    return {path: text.encode() for path, text in {"SKILL.md": HEAD, **files}.items()}


def scanned(group, sample):
    if group.endswith("tools"):
        return scan_definition(tool(sample), "tool", other_tools=OTHER_TOOLS)
    return scan_skill(skill(sample))
