"""Gets the agent's run, keeps it alive while `exec` lives, and ends it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from tallygate.app import apply
from tallygate.app.installation import Installation
from tallygate.cli import address
from tallygate.cli.api import Api
from tallygate.cli.output import note
from tallygate.cli.store import open_tenant
from tallygate.core import jsonio
from tallygate.core.callers import operator
from tallygate.core.errors import Refusal
from tallygate.runs import Issued, Lifecycle, NewRun
from tallygate.store import let_workers_catch_up

#: So many renewals fit into a token's life that a few can fail, as while the gateway restarts.
RENEWALS_PER_TTL = 6
REQUEST_SECONDS = 10


class Issuer(Protocol):
    url: str
    config_file: Path | None

    def start(self, wanted: NewRun) -> Issued: ...

    def renew(self, run_id: str) -> None: ...

    def end(self, run_id: str) -> None: ...


class _ThroughTheStore:
    def __init__(self, installation: Installation, tenant: str, url: str) -> None:
        self.url = url
        Api(url, timeout=REQUEST_SECONDS).get(jsonio.Json, "/readyz")
        self.config_file = apply.file_in_use(installation)
        self._database = installation.database
        self._lifecycle = Lifecycle(installation.secrets, installation.vault)
        self._caller = operator(tenant)

    def start(self, wanted: NewRun) -> Issued:
        with self._database.transaction(self._caller.tenant) as tx:
            return self._lifecycle.start(tx, self._caller, wanted)

    def renew(self, run_id: str) -> None:
        with self._database.transaction(self._caller.tenant) as tx:
            self._lifecycle.renew(tx, self._caller, run_id)

    def end(self, run_id: str) -> None:
        with self._database.transaction(self._caller.tenant) as tx:
            self._lifecycle.end(tx, self._caller, run_id)
        let_workers_catch_up()


class _ThroughTheApi:
    def __init__(self, url: str, key: str, config_file: Path | None) -> None:
        self.url = url
        self.config_file = config_file
        self._api = Api(url, key, timeout=REQUEST_SECONDS)

    def start(self, wanted: NewRun) -> Issued:
        return self._api.post(Issued, "/runs", wanted)

    def renew(self, run_id: str) -> None:
        self._api.post(jsonio.Json, f"/runs/{run_id}/renew")

    def end(self, run_id: str) -> None:
        self._api.post(jsonio.Json, f"/runs/{run_id}/end")


def issuer(given_url: str | None, tenant: str | None) -> Issuer:
    key = address.key()
    if key is None:
        return _ThroughTheStore(*open_tenant(tenant), address.gateway_url(given_url))
    if tenant:
        raise Refusal("TALLYGATE_KEY decides the tenant", hint="leave out --tenant, or unset the key")
    url = address.gateway_url(given_url)
    # An address that was looked up is this machine's gateway, whose file must be kept from the agent.
    return _ThroughTheApi(
        url, key, apply.named_file(None) if given_url else apply.file_in_use(Installation())
    )


@contextmanager
def held(issuer: Issuer, wanted: NewRun) -> Iterator[Issued]:
    run = issuer.start(wanted)
    done = threading.Event()

    def keep_alive() -> None:
        while not done.wait(wanted.ttl / RENEWALS_PER_TTL):
            try:
                issuer.renew(run.id)
            except Refusal as refusal:
                if refusal.status < 500:
                    return note(f"tallygate: the run token is no longer being renewed: {refusal}")
        return None

    keeper = threading.Thread(target=keep_alive, name="keep-alive", daemon=True)
    keeper.start()
    try:
        yield run
    finally:
        done.set()
        keeper.join()
        try:
            issuer.end(run.id)
        except Refusal as refusal:
            note(f"tallygate: the run was not ended, so its token may last {wanted.ttl} s more: {refusal}")
