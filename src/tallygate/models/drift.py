"""Notices when a provider answers with another model than the one that its route stands for.

A route's `answers_as` says which may answer. Without it, the first answer is the *pin*: honest providers
answer with snapshots, resolved aliases and file paths, so the name that was sent says too little.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b

from sqlalchemy import func, insert, select

from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Unavailable
from tallygate.models.routes import Route
from tallygate.models.tables import model_answers as answers
from tallygate.store import Database, Transaction

#: For one deployment, and for all that one wildcard leads to. Further ones are not looked into.
MAX_ANSWERS = 100
MAX_ANSWERS_OF_A_ROUTE = 10_000
#: A name reaches the audit log and alerts, so it is cut down to what cannot be a sentence or markup.
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_.:/@+-]")
_NAME_LENGTH = 200
_SNAPSHOT = re.compile(r"[-@](\d{4}-?\d\d-?\d\d|\d{3,4})$")


@dataclass(frozen=True)
class Drift:
    database: Database
    #: Asks for a review of the route, and says why. It ignores what it has been told before.
    report: Callable[[Transaction, Route, str], object]

    async def notice(self, route: Route, api: str, answer: str) -> None:
        """Only what is new to this worker reaches the database."""
        seen = (api, answer[:_NAME_LENGTH])
        if seen in route.seen or len(route.seen) >= MAX_ANSWERS:
            return
        route.seen.add(seen)
        try:
            await self.database.write(SYSTEM, partial(self._compare, route=route, api=api, answer=answer))
        except Unavailable:
            # The call is paid for and on the record, so it is not failed. The next one tries again.
            route.seen.discard(seen)

    def _compare(self, tx: Transaction, route: Route, api: str, answer: str) -> None:
        name = _NOT_IN_A_NAME.sub("?", answer[:_NAME_LENGTH])
        what = f"the provider {route.endpoint.name} answered as {name or 'no model'}"
        if route.settings.answers_as:
            if not route.approves(answer):
                self.report(tx, route, f"{what}, which is not in answers_as")
        elif name and (pin := _differs_from(tx, route, api, name)):
            self.report(tx, route, f"{what}, and at first as {pin}")


def _differs_from(tx: Transaction, route: Route, api: str, name: str) -> str | None:
    """Puts `name` on record, and returns the pin if this is news and another model."""
    # Azure names the deployment in one API, and the model behind it in another.
    place = blake2b(f"{route.place} {api}".encode(), digest_size=16).hexdigest()
    c = answers.c
    here = select(c.answer).where(c.route == route.pattern, c.place == place).order_by(c.number)
    known: list[str] = list(tx.connection.scalars(here))
    if name in known or len(known) >= MAX_ANSWERS:
        return None
    stored = tx.connection.scalar(select(func.count()).where(c.route == route.pattern)) or 0
    if stored < MAX_ANSWERS_OF_A_ROUTE:
        row = {"route": route.pattern, "place": place, "number": len(known), "answer": name}
        tx.connection.execute(insert(answers).values(row))
    if not known or name == route.model or _same(name, known[0]):
        return None
    return known[0]


def _same(one: str, other: str) -> bool:
    """A name and its dated form are one model. Two dates are two."""
    short, long = sorted((one.lower(), other.lower()), key=len)
    return short in (long, _SNAPSHOT.sub("", long))
