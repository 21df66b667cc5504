"""Wires up knowledge."""

from functools import partial

from tallygate.actions.builtins import Builtin
from tallygate.app import knowledge_tools
from tallygate.app.worker import Worker
from tallygate.flow import Flow
from tallygate.knowledge import embedding, purge
from tallygate.knowledge.service import KnowledgeBase
from tallygate.models import ModelCalls


def assemble(worker: Worker, flow: Flow, model_calls: ModelCalls) -> Builtin:
    base = KnowledgeBase(worker.database, worker.installation.secrets, partial(embedding.embed, model_calls))
    worker.changes.on(purge.TOPIC, base.vectors.clear)
    worker.site.knowledge_base = base
    return knowledge_tools.server(worker, flow, base)
