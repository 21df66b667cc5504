"""The model door: OpenAI's and Anthropic's APIs under /v1."""

from tallygate.doors.llm.door import ModelDoor

__all__ = ["ModelDoor"]
