"""The credential for one call."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

#: The principal of a credential that all of a tenant's callers share.
SHARED = "shared"


@dataclass(slots=True, eq=False, repr=False)
class Lease:
    fixed_headers: Mapping[str, str]
    #: Whose credential this is. Calls may share an upstream session only if they share this.
    principal: str
    #: Everything from the server goes through this: results, errors, notices and standard error.
    redact: Callable[[bytes], bytes]
    #: Makes a DPoP proof for a method.
    prove: Callable[[str], str] | None = None
    #: Sees to it that the next lease has another token.
    on_rejected: Callable[[], Awaitable[None]] | None = None

    @property
    def headers(self) -> Mapping[str, str]:
        """For one POST to the server's URL. Read it again for each request: it may hold a one-time proof."""
        return self.headers_for("POST")

    def headers_for(self, method: str) -> Mapping[str, str]:
        """The same, for a request with any method."""
        return (
            self.fixed_headers if self.prove is None else {**self.fixed_headers, "DPoP": self.prove(method)}
        )
