"""Clients for the servers behind the gateway, and the credentials that they use."""

from tallygate.upstreams.target import Target

__all__ = ["Target"]
