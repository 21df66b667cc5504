"""Reads the forms that approve an artifact, and writes a contract for a reviewer to edit."""

from io import StringIO
from pathlib import Path

from ruamel.yaml import YAML

from tallygate.config.contracts import Contract
from tallygate.config.document import Document
from tallygate.config.loader import checked, validate
from tallygate.config.registry import Canary
from tallygate.console.forms import Fields
from tallygate.registry import digest_of, items
from tallygate.registry.reports import Entry, Review
from tallygate.registry.reviewing import Approval


def canary(form: Fields) -> Canary | None:
    if form.text("verb") != "canary":
        return None
    named = {name: form.names(name) for name in ("keys", "users")}
    return checked(Canary, form.filled("percent", "max_error_percent") | named)


def contract_text(entry: Entry) -> str:
    """In ASCII, since a text box cannot mark what an argument's name hides."""
    writer = YAML(typ="safe", pure=True)
    writer.default_flow_style, writer.allow_unicode = False, False
    writer.representer.sort_base_mapping_type_on_output = False
    writer.dump(entry.contract or entry.draft, text := StringIO())
    return text.getvalue().strip()


def handle(entry: Entry) -> str:
    """What the form calls a tool, whose own name a browser may not send back as it was."""
    return digest_of(entry.name)[:32]


def approval(form: Fields, review: Review) -> Approval:
    """To edit a contract is to accept it."""
    left_out, ticked = set(form.getlist("left_out")), set(form.getlist("accept"))
    tools, drafts, contracts = [], [], {}
    for entry in review.items:
        known_as = handle(entry)
        if entry.kind != items.TOOL or entry.status in ("removed", "duplicate") or known_as in left_out:
            continue
        tools.append(entry.name)
        if (text := form.text(f"contract-{known_as}")) and text != contract_text(entry):
            written = Document(Path(entry.name), None, content=text.encode())
            contracts[entry.name] = validate(written, Contract)
        elif known_as in ticked:
            drafts.append(entry.name)
    accept = {"reads": "reads" in form, "drafts": drafts, "contracts": contracts} | form.filled("pack")
    terms = {"tools": tools if left_out else None, "accept": accept, "canary": canary(form)}
    return checked(Approval, form.filled("digest", "override") | terms)
