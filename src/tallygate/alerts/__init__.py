"""Alerts are stored with the change that caused them, then sent to the log and a webhook."""

from tallygate.alerts.courier import Courier, Outbox
from tallygate.alerts.outbox import Alert, page, raise_alert

__all__ = ["Alert", "Courier", "Outbox", "page", "raise_alert"]
