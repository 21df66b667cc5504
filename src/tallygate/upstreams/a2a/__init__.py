"""Speaks A2A 1.0, in its JSON-RPC binding, to a remote agent.

A *card* is an agent's description of itself. An *event* is a task, a message, or an update to a task.
"""
