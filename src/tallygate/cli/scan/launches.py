"""What is wrong with the way that a server is started or reached."""

import re

from msgspec.structs import replace

from tallygate.cli.scan.declarations import Declared, plain_secret
from tallygate.config.server_secrets import secrets_of
from tallygate.config.supply_chain import SupplyChain
from tallygate.core.findings import Finding, Severity
from tallygate.inspection import scan_command
from tallygate.supply import check_launch

_REFERENCE = re.compile(r".*\$\{.*|\$\w+|%\w+%|<[^>]*>|op://.*")
_CLEAR_TEXT = re.compile(
    r"(?i)http://(?:[^/@]*@)?(?:[\w-]+\.)+(?!localhost\b|internal\b|local\b)[a-z]+(?:[:/?]|$)"
)


def check(server: Declared, settings: SupplyChain | None) -> list[Finding]:
    written, place = server.written, server.place
    secrets = [secret for secret in secrets_of(written) if secret and not _REFERENCE.fullmatch(secret)]
    findings = [plain_secret(place, None)] if secrets else []
    if written.command:
        command = [written.command, *written.args]
        findings += check_launch(command, settings, place=place)
        findings += scan_command(_masked(" ".join(command), secrets), place)
    if _CLEAR_TEXT.match(written.url or ""):
        findings.append(Finding("plain_http", Severity.REVIEW, place, "is reached without TLS"))
    return [
        replace(one, line=server.line, excerpt=one.excerpt and _masked(one.excerpt, secrets))
        for one in findings
    ]


def _masked(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "***")
    return text
