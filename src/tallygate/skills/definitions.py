"""The tools of the hub's `skills` server, and their contracts."""

from tallygate.config.contracts import Contract
from tallygate.core.jsonio import Json
from tallygate.sandbox import run_code

SERVER = "skills"
LIST, READ, RUN, RUN_WITH_EFFECTS = "list", "read", "run", "run_with_effects"

MAX_ARGUMENTS = 256
MAX_ARGUMENT_CHARACTERS = 30_000


def _tool(name: str, description: str, properties: Json, required: list[str], **hints: bool) -> Json:
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


def _one(kind: str, description: str) -> Json:
    return {"type": kind, "description": description}


_SKILL = _one("string", "The skill's name.")
_SCRIPT = {
    "skill": _SKILL,
    "script": _one("string", "Its path in the skill, like 'scripts/fill.py'."),
    "args": {
        "type": "array",
        "items": {"type": "string", "maxLength": MAX_ARGUMENT_CHARACTERS},
        "maxItems": MAX_ARGUMENTS,
        "description": "Its arguments. No shell reads them.",
    },
    "stdin": _one("string", "Its standard input."),
    "files": run_code.FILES,
}
_HOW = "It starts in an empty folder, and the files that it leaves there come back."

DEFINITIONS = {
    LIST: _tool(
        LIST,
        "List this team's reviewed skills, each with what it is for. A skill is instructions for one kind "
        "of task, so look here before starting a task, and read the skill that fits.",
        {
            "skill": _one("string", "Only the skill of this name."),
            "details": _one("boolean", "Also give each one's front matter and its files' digests."),
        },
        [],
        readOnlyHint=True,
        openWorldHint=False,
    ),
    READ: _tool(
        READ,
        "Read a skill's instructions, or another of its files.",
        {
            "skill": _SKILL,
            "path": _one("string", "Default: SKILL.md, which comes with the list of files."),
            "base64": _one("boolean", "Give a file that is not text too, in Base64."),
        },
        ["skill"],
        readOnlyHint=True,
        openWorldHint=False,
    ),
    RUN: _tool(
        RUN,
        f"Run one of a skill's scripts in a sandbox that has no network. {_HOW}",
        _SCRIPT,
        ["skill", "script"],
        readOnlyHint=True,
        openWorldHint=False,
    ),
    RUN_WITH_EFFECTS: _tool(
        RUN_WITH_EFFECTS,
        f"Run a script of a skill that is allowed to connect to other services or to change files. {_HOW}",
        _SCRIPT,
        ["skill", "script"],
        openWorldHint=True,
    ),
}

READING = Contract(effect="read", outbound=False)


def running(approval: str | None) -> Contract:
    """With no `approval` it is a read: all that the script changes is thrown away."""
    return run_code.contract(approval).model_copy(update={"title": "Run {script} of the skill {skill}"})
