"""Reviews what a server or a remote agent says about itself."""

from collections.abc import Collection

from tallygate.core.definitions import Definitions
from tallygate.core.findings import Finding, Severity
from tallygate.core.jsonio import encode
from tallygate.scan import signs_of_injection


def scan_server(definitions: Definitions, *, other_tools: Collection[str] = ()) -> list[Finding]:
    findings = scan_definition(definitions.instructions, "instructions", other_tools=other_tools)
    for kind, items in (("tools", definitions.tools), ("prompts", definitions.prompts)):
        for item in items:
            findings += scan_definition(item, f"{kind}/{item.get('name')}", other_tools=other_tools)
    return findings


def scan_definition(definition: object, place: str, *, other_tools: Collection[str] = ()) -> list[Finding]:
    signs = signs_of_injection(encode(definition))
    return [Finding("hidden_instruction", Severity.REVIEW, place, "gives orders to the model") for _ in signs]
