"""What is stopped for one tenant. Each check raises a refusal that leaves out the switch's reason."""

from typing import Protocol

from tallygate.config.switches import Kind
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden

_SAID = {
    Kind.WRITES: "writes are stopped",
    Kind.READ_ONLY: "tools have been made read-only",
    Kind.HUMAN_ONLY: "writes without a reviewer are stopped",
    Kind.REMOTE: "this remote agent is stopped",
}


class Halted(Forbidden):
    """A switch is in the way."""


class Numbered(Protocol):
    """A version in the registry."""

    @property
    def number(self) -> int: ...

    @property
    def digest(self) -> str: ...


class Stopped(frozenset[tuple[Kind, str]]):
    def refusal(self, kind: Kind, target: str = "") -> Halted | None:
        if (kind, target) not in self:
            return None
        what = f"the queue of {target}" if kind is Kind.QUEUE else f"this {kind}"
        code = kind.name.lower() + ("" if kind in (Kind.READ_ONLY, Kind.HUMAN_ONLY) else "_stopped")
        return Halted(f"{_SAID.get(kind, f'{what} is stopped')} by an administrator", code=code)

    def check(self, kind: Kind, target: str = "") -> None:
        if self and (halted := self.refusal(kind, target)):
            raise halted

    def check_caller(self, caller: Caller) -> None:
        if not self:
            return
        self.check(Kind.TENANT)
        self.check(Kind.KEY, caller.key or "")
        self.check(Kind.RUN, caller.run or "")
        self.check(Kind.RUN, caller.root or "")
        if agent := caller.agent:
            self.check(Kind.AGENT, agent)
            self.check(Kind.AGENT, agent.partition("@")[0])
            self.check(Kind.PROMPT, agent)

    def check_route(self, name: str, pattern: str, provider: str, model: str) -> None:
        if self:
            self.check(Kind.ROUTE, name)
            self.check(Kind.ROUTE, pattern)
            self.check(Kind.PROVIDER, provider)
            self.check(Kind.MODEL, model)

    def check_tool(self, server: str, tool: str) -> None:
        self.check(Kind.SERVER, server)
        # A remote agent is a tool of the hub, and a server of its own.
        self.check(Kind.SERVER, f"{server}/{tool}")
        self.check(Kind.TOOL, f"{server}/{tool}")

    def check_version(self, kind: Kind, name: str, version: Numbered | None) -> None:
        if self:
            for target in _spellings(name, version):
                self.check(kind, target)

    def has_version(self, kind: Kind, name: str, version: Numbered | None) -> bool:
        return bool(self) and any((kind, target) in self for target in _spellings(name, version))

    def check_writes(self) -> None:
        self.check(Kind.WRITES)
        self.check(Kind.READ_ONLY)


def _spellings(name: str, version: Numbered | None) -> tuple[str, ...]:
    return (name, f"{name}@{version.number}", f"{name}@{version.digest}") if version else (name,)
