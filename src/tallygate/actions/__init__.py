from tallygate.actions.action import Action
from tallygate.actions.directory import Directory, may_use
from tallygate.actions.journal import Journal
from tallygate.actions.links import Notice
from tallygate.actions.pipeline import Pipeline
from tallygate.actions.proposal import Tool
from tallygate.actions.relay import Relay

__all__ = ["Action", "Directory", "Journal", "Notice", "Pipeline", "Relay", "Tool", "may_use"]
