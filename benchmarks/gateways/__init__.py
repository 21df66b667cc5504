"""The programs under test."""

from benchmarks.gateways.base import Gateway
from benchmarks.gateways.peers import FastMCP, LiteLLM, Portkey, TensorZero
from benchmarks.gateways.tallygate import Tallygate

__all__ = ["PEERS", "FastMCP", "Gateway", "LiteLLM", "Portkey", "Tallygate", "TensorZero"]

PEERS: dict[str, type[Gateway]] = {peer.name: peer for peer in (Portkey, TensorZero, FastMCP, LiteLLM)}
