"""The control API. A module has `routes`, which commands call too (see `endpoints`), or a FastAPI `router`.

The tenant always comes from the credential, and every route names its scope.

A module is imported when it is first named, as in `api.keys.routes`, so a worker that only relays calls
never loads FastAPI.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tallygate.api import agents as agents
    from tallygate.api import alerts as alerts
    from tallygate.api import application as application
    from tallygate.api import approvals as approvals
    from tallygate.api import audit as audit
    from tallygate.api import audit_stream as audit_stream
    from tallygate.api import checkpoints as checkpoints
    from tallygate.api import connect_pages as connect_pages
    from tallygate.api import connections as connections
    from tallygate.api import credentials as credentials
    from tallygate.api import erasure as erasure
    from tallygate.api import eval_rounds as eval_rounds
    from tallygate.api import evals as evals
    from tallygate.api import explain as explain
    from tallygate.api import flow as flow
    from tallygate.api import incident_recovery as incident_recovery
    from tallygate.api import incident_response as incident_response
    from tallygate.api import incidents as incidents
    from tallygate.api import keys as keys
    from tallygate.api import knowledge as knowledge
    from tallygate.api import knowledge_search as knowledge_search
    from tallygate.api import memory as memory
    from tallygate.api import metrics as metrics
    from tallygate.api import mounting as mounting
    from tallygate.api import observe as observe
    from tallygate.api import operations as operations
    from tallygate.api import policy as policy
    from tallygate.api import rechecks as rechecks
    from tallygate.api import registry as registry
    from tallygate.api import remotes as remotes
    from tallygate.api import reports as reports
    from tallygate.api import resource_metadata as resource_metadata
    from tallygate.api import run_events as run_events
    from tallygate.api import run_records as run_records
    from tallygate.api import runs as runs
    from tallygate.api import screenshots as screenshots
    from tallygate.api import servers as servers
    from tallygate.api import skill_uploads as skill_uploads
    from tallygate.api import skills as skills
    from tallygate.api import switches as switches
    from tallygate.api import tenants as tenants
    from tallygate.api import upkeep as upkeep
    from tallygate.api import usage as usage
else:

    def __getattr__(name):
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")
