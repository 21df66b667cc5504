"""The boundaries and flows as a Mermaid flowchart."""

import re

from tallygate.threats.schema import Model


def mermaid(model: Model) -> str:
    """Ids are numbered, since a name such as `end` would be read as a keyword."""
    ids = {name: f"c{number}" for number, name in enumerate(model.components)}
    lines = ["flowchart LR"]
    for number, boundary in enumerate(model.boundaries.values()):
        lines.append(f"  subgraph b{number}[{_label(boundary.title)}]")
        lines += (f"    {ids[name]}[{_label(title)}]" for name, title in boundary.components.items())
        lines.append("  end")
    for number, (name, flow) in enumerate(model.flows.items(), 1):
        label = _label(f"{number}. {name} ({flow.data_class})")
        lines.append(f"  {ids[flow.source]} -->|{label}| {ids[flow.target]}")
    return "\n".join(lines) + "\n"


def _label(text: str) -> str:
    return '"' + re.sub(r"[^\w ,.'()/-]", lambda found: f"#{ord(found[0])};", text) + '"'
