"""Who has agreed to a note being kept. An agent never has a say."""

from enum import StrEnum

from sqlalchemy import Connection, select

from tallygate import audit
from tallygate.config.memory import Memory
from tallygate.core.callers import Actor
from tallygate.core.errors import Forbidden
from tallygate.memory import notes, tables
from tallygate.memory.notes import Awaits
from tallygate.memory.tables import choices
from tallygate.store import Transaction

_STRICTNESS = ("standing", "user", "reviewer", "never")


class Choice(StrEnum):
    """What a user lets agents remember."""

    EVERYTHING = "everything"
    NO_PERSONAL_DATA = "no_personal_data"
    NOTHING = "nothing"


def choice_of(connection: Connection, tenant: str, person: str | None) -> Choice | None:
    query = select(choices.c.choice).where(choices.c.tenant == tenant, choices.c.person == person)
    stored = person and connection.scalar(query)
    return Choice(stored) if stored else None


def choose(tx: Transaction, actor: Actor, person: str, choice: Choice) -> int:
    """Deletes the notes that the choice rules out, and returns how many."""
    tx.upsert(choices, tenant=tx.tenant, person=person, choice=choice.value)
    theirs, deleted = tables.notes.c.person == person, 0
    if choice is Choice.NOTHING:
        deleted = notes.remove(tx, theirs)
    elif choice is Choice.NO_PERSONAL_DATA:
        deleted = notes.remove(tx, theirs, tables.notes.c.personal)
    audit.record(tx, actor, "memory.consent", detail={"user": person, "choice": choice, "deleted": deleted})
    return deleted


def weigh(
    rules: Memory, choice: Choice | None, *, personal: bool, shared: bool
) -> tuple[str, None] | tuple[None, Awaits] | Forbidden:
    """Who has consented, or else who must."""
    needed = max(rules.consent, rules.personal_data if personal else "standing", key=_STRICTNESS.index)
    if needed == "never":
        return Forbidden("this tenant keeps no personal data in memory", code="personal_data")
    if choice is Choice.NOTHING or (personal and choice is Choice.NO_PERSONAL_DATA):
        return Forbidden("the user has chosen not to have this remembered", code="consent_refused")
    if needed == "standing":
        return "standing", None
    # A user agrees to their own memory, and not to what others will read.
    if needed == "reviewer" or shared:
        return None, Awaits.REVIEWER
    return ("user", None) if choice else (None, Awaits.USER)
