"""Asks people before a call runs.

A *request* is for one call exactly: its *binding*, and who asked in which run. A *confirmation* is for the
run's user and a *review* for approvers. They judge its *package*. Enough approving *answers* grant it, and
the requester then *spends* it on one operation.
"""

from tallygate.approvals.asking import Standing
from tallygate.approvals.desk import Desk
from tallygate.approvals.notices import Notices
from tallygate.approvals.package import Binding, Package, describe
from tallygate.approvals.records import Kind, Status
from tallygate.approvals.service import Approvals, Question
from tallygate.approvals.views import Approval

__all__ = [
    "Approval",
    "Approvals",
    "Binding",
    "Desk",
    "Kind",
    "Notices",
    "Package",
    "Question",
    "Standing",
    "Status",
    "describe",
]
