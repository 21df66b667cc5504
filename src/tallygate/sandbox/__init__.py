"""Runs foreign code where it can reach nothing.

A *job* is a command with its inputs and the `Permissions` that it was granted. A *profile*, from the
operator's `deployment.sandbox`, sets its limits. It starts in a throw-away `WORKSPACE`, and finds its
inputs, read-only, in `INPUTS`. Its only network is a proxy, and a *witness* hears of each connection.

    job = Job(["python3", f"{INPUTS}/fill.py"], inputs={"fill.py": code}, permissions=permissions)
    done = await sandbox.run(settings, job)       # .status, .stdout, .stderr, .limit, .files, .withheld

    server = await sandbox.start(settings, Job(["npx", ...], from_host=True, profile="large", ...))
    ...                                           # .stdin, .stdout and .stderr are unbuffered pipes
    await server.close()

    reason = await sandbox.why_unavailable(settings)    # None where sandboxes work

Both `run` and `start` raise `NoSandbox` where there is none, and another `Refusal` for a job that cannot
be set up. Then nothing has run. A job with network should have `witness=Audited(...)`.
"""

from tallygate.sandbox.job import INPUTS, WORKSPACE, Job, Limit, NoSandbox
from tallygate.sandbox.outputs import File, Withheld
from tallygate.sandbox.process import Process
from tallygate.sandbox.service import Finished, run, start, why_unavailable
from tallygate.sandbox.view import config_file
from tallygate.sandbox.witness import Audited, Noting, Witness

__all__ = [
    "INPUTS",
    "WORKSPACE",
    "Audited",
    "File",
    "Finished",
    "Job",
    "Limit",
    "NoSandbox",
    "Noting",
    "Process",
    "Withheld",
    "Witness",
    "config_file",
    "run",
    "start",
    "why_unavailable",
]
