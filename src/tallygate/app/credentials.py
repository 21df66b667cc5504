"""Wires up the credential broker."""

from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.egress import Egress
from tallygate.upstreams.credentials import Broker


def assemble(worker: Worker, admission: Admission) -> Broker:
    return Broker()


def broker_for(installation: Installation, egress: Egress) -> Broker:
    """For a command, which has no worker."""
    return Broker()
