"""The credential for one call."""

from collections.abc import Callable, Mapping

#: The principal of a credential that all of a tenant's callers share.
SHARED = "shared"


class Lease:
    __slots__ = ("_headers", "principal", "redact")

    def __init__(self, headers: Mapping[str, str], principal: str, redact: Callable[[bytes], bytes]) -> None:
        self._headers = headers
        #: Whose credential this is. Calls may share an upstream session only if they share this.
        self.principal = principal
        #: Everything from the server goes through this: results, errors, notices and standard error.
        self.redact = redact

    @property
    def headers(self) -> Mapping[str, str]:
        """For one POST to the server's URL. Read it again for each request: it may hold a one-time proof."""
        return self._headers

    def headers_for(self, method: str) -> Mapping[str, str]:
        """The same, for a request with any method."""
        return self._headers
