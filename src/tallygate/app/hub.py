"""Wires up the tool hub."""

from starlette.routing import Route

from tallygate.actions import endings
from tallygate.app.gate import Gate
from tallygate.app.worker import Worker
from tallygate.doors.admission import Admission
from tallygate.doors.mcp import Door
from tallygate.doors.mcp.bulletin import Bulletin
from tallygate.upstreams.mcp.notes import Sealer, sweep_notes

NOTE_SWEEP_SECONDS = 30
MAIL_PAUSE_SECONDS = 0.02
BULLETIN_PAUSE_SECONDS = 0.1


def assemble(worker: Worker, admission: Admission, gate: Gate) -> None:
    directory, sealer = gate.directory, Sealer(worker.installation.secrets)
    door = Door(
        admission, directory, gate.pipeline, gate.relay, gate.pipeline.journal, worker.changes, sealer
    )
    bulletin = Bulletin(worker.changes, sealer, directory.links)
    directory.links.pass_on = bulletin.post
    worker.doors += [
        Route(path, door, methods=["POST", "GET", "DELETE"]) for path in ("/mcp/{server}", "/mcp")
    ]
    worker.every(endings.ROUND_SECONDS, lambda: endings.close_ended(worker.database, directory.links.pool))
    worker.every(BULLETIN_PAUSE_SECONDS, bulletin.publish)
    worker.every(MAIL_PAUSE_SECONDS, bulletin.collect)
    worker.every(NOTE_SWEEP_SECONDS, lambda: sweep_notes(worker.database))
    worker.every(MAIL_PAUSE_SECONDS, door.mail.collect)
    worker.when_told_to_stop(door.eras.stop_listening)
