"""Every top-level command, where its code is, and where it can act."""

from collections.abc import Iterable

#: By task, then by name: (`module:function` or `module:group` in `tallygate.cli`, summary).
SECTIONS = {
    "Get started": {
        "demo": ("demo:demo", "Watch attacks on a support agent being stopped. It needs no key."),
        "init": ("config:init", "Write a first tallygate.yaml."),
        "serve": ("serve:serve", "Run the gateway."),
        "doctor": ("doctor:doctor", "Check this installation, and say what to fix."),
        "console": ("console:console", "Print a one-time link that signs you in to the console."),
        "import": (
            "imports:import_file",
            "Add a client's MCP servers, or a LiteLLM config, to tallygate.yaml.",
        ),
        "connect": ("connect:connect", "Print or write a client's settings for this gateway."),
        "completion": (
            "completion:completion",
            "Print the script that completes commands in bash, zsh or fish.",
        ),
    },
    "Tenants and spend": {
        "tenant": ("tenants:group", "Make, list, change and remove tenants."),
        "key": ("keys:group", "Make, list, rotate and revoke keys."),
        "usage": ("usage:usage", "Show what a tenant has spent."),
    },
    "Run agents": {
        "exec": ("execute:execute", "Start an agent with a run token in place of real keys."),
        "agent": ("agents:group", "List hosted agents, and start and follow their runs."),
        "run": ("runs:group", "List, show and end runs."),
        "tool": ("tools:group", "List and try tools through the gateway."),
        "bridge": ("bridge:bridge", "Serve the tool hub on standard input and output."),
        "sandbox": ("sandbox:group", "Run a command where it can reach nothing."),
    },
    "Review what agents may use": {
        "server": ("servers:group", "List MCP servers, review what they offer, and pin it."),
        "skill": ("skills:group", "Scan, add, approve and export skills."),
        "remote": ("remotes:group", "List remote agents, review their cards, and pin them."),
        "registry": ("registry:group", "List reviewed artifacts; approve, canary and roll back versions."),
        "scan": ("scan:scan", "Check an MCP config or a skill folder, with no gateway."),
        "supply": ("supply:group", "Sign artifacts, write SBOMs and check dependencies."),
    },
    "Decide what they may do": {
        "approval": ("approvals:group", "List, approve and reject what waits for a person."),
        "operation": ("operations:group", "List writes whose outcome is unknown, and resolve them."),
        "policy": ("policy:group", "Test, activate, explain and roll back policies."),
        "observe": ("observe:group", "See what flow and policy would stop, before they do."),
    },
    "Data": {
        "knowledge": ("knowledge:group", "Add, publish, search and delete documents."),
        "memory": ("memory:group", "List, review and delete what agents remember."),
        "erase": ("erase:erase", "Delete what is kept about a user, a source or a run."),
    },
    "Respond": {
        "alerts": ("alerts:alerts", "List recent alerts."),
        "stop": ("switches:stop", "Set a kill switch."),
        "resume": ("switches:resume", "Lift a kill switch."),
        "switches": ("switches:listing", "List the kill switches that are set."),
        "incident": ("incidents:group", "Open an incident, find what it touched, and recover."),
        "audit": ("audit:group", "Export, checkpoint and verify the audit record."),
    },
    "Test and prove": {
        "redteam": ("redteam:group", "Replay attacks against a throw-away gateway."),
        "eval": ("evals:group", "List, compare and triage evaluation results; use promptfoo and garak."),
        "drill": ("drills:drill", "Rehearse a denial of wallet or a tool swap."),
        "threats": ("threats:group", "Start, check and draw a threat model."),
        "report": ("report:report", "Write the evidence that the controls work."),
    },
    "Maintain": {
        "config": ("config:group", "Check the config file, or print its schema."),
        "database": ("database:group", "Migrate, back up, restore, move and prune the database."),
        "secret": ("secrets:group", "Manage stored secrets and the master key."),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}

#: Commands that scripts run often, and that need far less than the rest of their group imports.
SHORTCUTS = {"audit export": "audit_export:export"}

# Every command is in exactly one of the classes below. A group's name stands for all of its commands.

#: In remote mode these act through the API, with the admin key's rights.
REMOTE = {
    *("tenant", "key", "usage", "agent", "run", "server", "remote", "registry", "approval", "operation"),
    *("observe", "knowledge", "memory", "erase", "alerts", "stop", "resume", "switches", "eval"),
    *(f"audit {verb}" for verb in ("explain", "export", "checkpoint", "send", "public-key")),
    *(f"skill {verb}" for verb in ("add", "list", "show", "approve", "export", "verify", "run", "delete")),
    *(f"policy {verb}" for verb in ("activate", "rollback", "list", "show", "explain", "replay", "suggest")),
    *(f"incident {verb}" for verb in ("open", "scope", "list", "show", "note", "affected", "contain")),
    *(f"incident {verb}" for verb in ("preserve", "revoke", "rotate", "purge", "effects", "compensated")),
    *(f"incident {verb}" for verb in ("case", "cases", "drop", "replay", "recover", "postmortem", "close")),
    *("secret list", "secret disconnect", "secret revoke-token", "redteam exposure"),
}

#: These work remotely too, but their options say whether they use a gateway, and with which key.
CLIENTS = {"connect", "bridge", "exec", "tool", "audit verify", "redteam run", "drill"}

#: These need no gateway, or are one. In remote mode they say so, and go on.
NO_GATEWAY = {
    *("demo", "init", "serve", "config", "completion", "sandbox", "scan", "supply", "skill scan"),
    *("policy test", "policy base", "redteam list", "redteam trial", "incident verify"),
    *("threats init", "threats diagram"),
}

#: These are refused in remote mode, with the reason.
HOST_ONLY = {
    "doctor": "checks the gateway's own machine and files",
    "console": "signs a person in with rights that no key has",
    "import": "edits the gateway's config file",
    "database": "works on the gateway's database and files themselves",
    "secret rotate-master": "rewrites the master key's file on the gateway's machine",
    **dict.fromkeys(
        ("threats check", "threats review", "report"),
        "reads the gateway's config file and the records of all its tenants",
    ),
}


def is_among(path: str, names: Iterable[str]) -> bool:
    return any(f"{path} ".startswith(f"{name} ") for name in names)


def reason_to_stay(path: str) -> str | None:
    return next((reason for name, reason in HOST_ONLY.items() if is_among(path, [name])), None)
