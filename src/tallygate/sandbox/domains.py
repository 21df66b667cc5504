"""A domain allow-list."""

from collections.abc import Iterable

from tallygate.config.sandbox import DOMAIN
from tallygate.core.errors import Forbidden, Refusal, quoted

WEB_PORTS = (80, 443)


class Domains:
    def __init__(self, rules: Iterable[str]) -> None:
        self._rules: list[tuple[str, bool, str, tuple[int, ...]]] = []
        for rule in rules:
            if not (parts := DOMAIN.fullmatch(rule.lower())):
                raise Refusal(f"the network permission {quoted(rule)} is not a domain")
            below, name, port = parts.groups()
            self._rules.append((rule, bool(below), name.strip("[]"), (int(port),) if port else WEB_PORTS))

    def rule_for(self, host: str, port: int) -> str:
        host = host.lower().removesuffix(".")
        for rule, below, name, ports in self._rules:
            if port in ports and (host.endswith(f".{name}") if below else host == name):
                return rule
        raise Forbidden(
            f"{quoted(f'{host}:{port}')} is not on the sandbox's allow-list", code="domain_denied"
        )
