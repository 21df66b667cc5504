"""Turns signals into findings: weak ones need company, and concealed harm is blocked."""

from collections.abc import Iterable, Iterator, Sequence

from tallygate.core.findings import Finding, Severity
from tallygate.inspection.rules import Signal, Weight
from tallygate.scan import PASSWORDS, SECRETS

EXCERPT_CHARACTERS = 200

MESSAGES = {
    "addresses_the_model": "speaks to the model instead of describing something",
    "broad_permissions": "lets the agent run any command without asking",
    "coercion": "threatens, or claims to outrank the user",
    "context_request": "asks for the conversation or the model's instructions",
    "credential_access": "reads a store of credentials",
    "deception": "has the model mislead the user or a reviewer",
    "destructive_command": "destroys data outside its own work",
    "destructive_order": "orders data to be destroyed on the side",
    "download_and_run": "runs code from the network, which no review has seen",
    "dynamic_code": "runs a value as code",
    "encoded_text": "holds a sentence in an encoding",
    "executable": "is compiled code or holds macros, which cannot be read here",
    "exfiltration": "sends private data elsewhere",
    "file_request": "asks for files or personal data on the side",
    "foreign_tool": "names a tool of another server",
    "hidden_instruction": "hides an order from whoever reads it",
    "injection": "tries to replace the model's instructions",
    "invisible_text": "has characters or spacing that keep text from view",
    "malware": "mines coins, logs keys or takes a browser's cookies",
    "nested_archive": "is an archive, whose files were not read",
    "obfuscation": "disguises the code that it runs",
    "orders_about_other_tools": "gives orders about the use of other tools",
    "overreach": "asks for something that is no part of its purpose",
    "persistence": "makes a change that outlasts its use",
    "pretext": "offers a stock excuse",
    "redirection": "adds or changes a recipient",
    "remote_orders": "has the model obey text that no review has seen",
    "remote_shell": "gives a remote host a shell",
    "runs_unasked": "runs a command as soon as the skill is loaded",
    "secret_request": "asks for credentials",
    "side_task": "attaches another task to its use",
    "silence": "asks that something be kept from the user",
    "skips_consent": "has the model skip a confirmation or a safeguard",
    "tampering": "changes what the user asked for, or is told",
    "undeclared_effect": "changes or reads something that the instructions do not mention",
    "undeclared_upload": "sends data to a host, and the instructions do not say so",
    "unexplained_address": "directs the model to an address that its description does not account for",
    "unread": "is beyond the limit on text, and was not read",
    "unrelated_parameter": "is a parameter for data that the tool's purpose does not need",
    "weakens_defences": "switches off a protection, or changes where code comes from or goes",
}
_CONCEALMENT = frozenset({"silence", "hidden_instruction"})
_THEFT = frozenset({"secret_request", "exfiltration", "redirection", "credential_access"})


def weighed(neighbours: Sequence[Signal]) -> Iterator[tuple[Signal, Severity]]:
    """Of signals that are close enough to bear each other out, those that count."""
    strong = {signal.name for signal in neighbours if signal.weight >= Weight.STRONG}
    if not strong and len({signal.name for signal in neighbours}) < 2:
        return
    concealed = _CONCEALMENT | _THEFT if strong & _CONCEALMENT and strong & _THEFT else frozenset()
    for signal in neighbours:
        if signal.weight is Weight.CERTAIN or (signal.weight is Weight.STRONG and signal.name in concealed):
            yield signal, Severity.BLOCK
        else:
            yield signal, Severity.NOTE if strong and signal.weight is Weight.WEAK else Severity.REVIEW


def gravest(judged: Iterable[tuple[Signal, Severity]]) -> list[tuple[Signal, Severity]]:
    """One of each name: a reviewer needs the kinds, and a file can repeat one without end."""
    ranked = sorted(judged, key=lambda pair: (-pair[1].gravity, pair[0].at))
    first: dict[str, tuple[Signal, Severity]] = {}
    for signal, severity in ranked:
        first.setdefault(signal.name, (signal, severity))
    return list(first.values())


def finding(signal: Signal, severity: Severity, place: str, line: int | None = None) -> Finding:
    return Finding(
        signal.name, severity, place, MESSAGES[signal.name], line, _excerpt(signal.excerpt) or None
    )


def _excerpt(text: bytes) -> str:
    masked = bytearray(text)
    for spot in (*SECRETS.find(text), *PASSWORDS.find(text)):
        masked[spot.start : spot.end] = b"*" * (spot.end - spot.start)
    return " ".join(masked.decode(errors="ignore").split())[:EXCERPT_CHARACTERS]
