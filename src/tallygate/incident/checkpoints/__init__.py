"""Sends audit checkpoints to *destinations* away from the gateway, and fetches them for a verifier."""

from tallygate.incident.checkpoints.destinations import Kept, fetch, in_folder
from tallygate.incident.checkpoints.exporter import LOOK_SECONDS, Exporter, Round, last_round

__all__ = ["LOOK_SECONDS", "Exporter", "Kept", "Round", "fetch", "in_folder", "last_round"]
