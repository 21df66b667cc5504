"""Where state lives: the database, and the home folder with the secrets kept outside it.

A *transaction* holds one tenant's lock. The *writer* commits many requests' transactions at once.
A *topic* names a kind of row that workers cache; a transaction that changes one says so.
"""

from tallygate.store.changes import Cached, Changes, let_workers_catch_up, workers_caught_up
from tallygate.store.database import Database
from tallygate.store.home import Home
from tallygate.store.payloads import Payloads
from tallygate.store.secrets import Secrets
from tallygate.store.statements import Prepared
from tallygate.store.tables import metadata
from tallygate.store.transaction import Part, Transaction
from tallygate.store.vault import Vault
from tallygate.store.writer import Writer

__all__ = [
    "Cached",
    "Changes",
    "Database",
    "Home",
    "Part",
    "Payloads",
    "Prepared",
    "Secrets",
    "Transaction",
    "Vault",
    "Writer",
    "let_workers_catch_up",
    "metadata",
    "workers_caught_up",
]
