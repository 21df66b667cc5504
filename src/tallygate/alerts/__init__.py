"""Alerts are stored with the change that caused them, then sent to the log and a webhook.

Others come from the *monitor*, which reads new audit events in the background. A *signal* picks out the
events of one sort as *hits*, and a *tally* adds up those of one credential, run or tool until a threshold.
"""

from tallygate.alerts.courier import Courier, Outbox
from tallygate.alerts.outbox import Alert, about_caller, acknowledge, get, page, raise_alert

__all__ = ["Alert", "Courier", "Outbox", "about_caller", "acknowledge", "get", "page", "raise_alert"]
