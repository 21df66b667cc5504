"""Reads what a model will be shown, before a reviewer does. It does no I/O.

    scan_server(definitions, other_tools=names)     # places: tools/NAME/..., prompts/NAME/..., instructions
    scan_definition(tool, "tools/add", other_tools=names)   # any JSON value: a tool, an agent card, a text
    scan_skill({"SKILL.md": b"...", "scripts/run.py": b"..."})      # places are the paths
    scan_command("sh -c ...", "servers/docs")
    await judge_definition(partial(sample, caller, model), tool, "tools/add")
    await judge_skill(partial(sample, caller, model), files)

Each returns `Finding`s. `other_tools` are the names that *other* servers give their tools, without the hub's
prefix. The scans take CPU in proportion to the text, so a server calls them in a thread. The judge's findings
are added to the rules', and a judge that fails gives a `review` finding instead of raising.
"""

from tallygate.inspection.definitions import scan_command, scan_definition, scan_server
from tallygate.inspection.judge import Ask, judge_definition, judge_skill
from tallygate.inspection.skills import scan_skill

__all__ = [
    "Ask",
    "judge_definition",
    "judge_skill",
    "scan_command",
    "scan_definition",
    "scan_server",
    "scan_skill",
]
