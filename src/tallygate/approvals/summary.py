"""A request in plain lines, for a client's dialog or a chat."""

from tallygate.approvals import visible
from tallygate.approvals.package import Dossier, as_text, undoing
from tallygate.approvals.records import Request
from tallygate.core import clock


def lines(request: Request, dossier: Dossier, *, with_arguments: bool) -> list[str]:
    """Each begins with our words and holds no line break, so a value cannot pose as another line."""
    package = dossier.package
    asker = f"{request.actor.agent or 'An agent'}{f' for {dossier.user}' if dossier.user else ''}"
    found = [f"Request: {visible.prose(package.title)}", f"From: {visible.prose(asker)}"]
    found.append(f"Tool: {visible.exact(request.tool)}")
    found += [visible.exact(f"- {fact.name}: {fact.value}") for fact in package.key_arguments]
    if with_arguments:
        found.append(f"Arguments: {visible.prose(as_text(package.arguments))}")
    for origin in package.origins:
        if not origin.vouched:
            found.append(f"Not vouched for: {visible.exact(origin.value)} ({visible.prose(origin.source)})")
    found += [f"Why you are asked: {visible.prose(risk.text)}" for risk in package.risks]
    return [*found, undoing(package.reversible), f"Expires: {clock.iso(request.expires_at)}"]
