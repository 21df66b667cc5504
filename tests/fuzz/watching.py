"""Sends requests to a gateway, and collects those that broke it."""

import httpx2

#: No request here waits for anything, so a longer silence is a hang even on a busy machine.
HANG_SECONDS = 30


class Watcher:
    def __init__(self, gateway):
        self.sent = 0
        self._gateway = gateway
        self._logged = len(gateway.log())
        self._faults = {}

    def send(self, what, **request):
        """`what` names the route."""
        try:
            with self._gateway.http.stream(**request, timeout=HANG_SECONDS) as response:
                body = b"" if _stays_open(response) else response.read()
            broke = response.status_code in (500, 503) and f"{response.status_code} {body[:200]}"
        except (httpx2.LocalProtocolError, httpx2.InvalidURL, UnicodeEncodeError):
            return
        except httpx2.TransportError as error:
            broke = repr(error)
        self.sent += 1
        log = self._gateway.log()
        news, self._logged = log[self._logged :], len(log)
        if broke or "Traceback" in news:
            shown = f"{what}: {broke}\n{ascii(request)[:1200]}\n{news[-2000:]}"
            self._faults.setdefault((what, news.strip().rpartition("\n")[2][:40]), shown)

    def assert_unbroken(self, *, at_least):
        assert not self._faults, "\n\n".join(self._faults.values())
        assert self.sent >= at_least


def _stays_open(response):
    """By design: a subscription, and a local tool's call, which waits for the function's outcome."""
    request, is_stream = response.request, "event-stream" in response.headers.get("content-type", "")
    return (request.method == "GET" and is_stream) or request.url.path == "/actions"
