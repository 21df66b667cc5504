"""The tamper-evident record.

Each tenant has one *chain* of *events*; an event's hash covers it and the hash before it. A *checkpoint*
is a signed statement of one event's hash. Kept elsewhere, it shows a chain that was cut or rewritten.
"""

from tallygate.audit.chain import export, length, lines, open_chain, record
from tallygate.audit.checkpoints import Checkpoint, Notary
from tallygate.audit.endorsement import is_endorsed
from tallygate.audit.refusals import Refusals
from tallygate.audit.verify import Anchor, Verdict, verify_export, verify_store

__all__ = [
    "Anchor",
    "Checkpoint",
    "Notary",
    "Refusals",
    "Verdict",
    "export",
    "is_endorsed",
    "length",
    "lines",
    "open_chain",
    "record",
    "verify_export",
    "verify_store",
]
