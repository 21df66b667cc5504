"""Every workload and its target. To add one, add an entry; a new tool goes in catalog.TOOLS."""

from dataclasses import dataclass

from benchmarks.catalog import Server
from benchmarks.gateways import FastMCP, Gateway, LiteLLM, Portkey, TensorZero
from benchmarks.traffic import Traffic
from benchmarks.traffic.chat import Chat
from benchmarks.traffic.tools import ToolCall, ToolList


@dataclass(frozen=True)
class Workload:
    name: str
    traffic: Traffic
    peers: tuple[type[Gateway], ...] = ()
    """Tallygate is compared with the first."""
    divisor: float | None = None
    """The target: at most the first peer's CPU per request, divided by this."""
    ten_times: str | None = None
    """The workload that this one enlarges. Linear work costs at most ten times as much."""
    connections: int = 32


_CHAT = (Portkey, TensorZero, LiteLLM)
_MCP = (FastMCP, LiteLLM)
_FIFTY_SERVERS = tuple(Server(f"team{number}", 40) for number in range(50))

WORKLOADS = (
    Workload("chat-1k", Chat(), _CHAT, divisor=2),
    Workload("chat-100k", Chat(100_000, tools=20, grows=True), _CHAT, divisor=2),
    Workload("chat-100k-new", Chat(100_000, tools=20), _CHAT, divisor=2),
    Workload("chat-100k-chinese", Chat(100_000, tools=20, grows=True, language="chinese"), _CHAT, divisor=2),
    Workload("chat-1m", Chat(1_000_000, tools=20, grows=True), ten_times="chat-100k"),
    Workload("stream-200", Chat(stream=True, chunks=200), (TensorZero, Portkey, LiteLLM), divisor=2),
    Workload("stream-200-paced", Chat(stream=True, chunks=200, gap_ms=5), _CHAT, divisor=1.5),
    Workload("stream-2000", Chat(stream=True, chunks=2_000), ten_times="stream-200"),
    Workload("translated-1k", Chat(translated=True), (LiteLLM,), divisor=10),
    Workload("translated-100k", Chat(100_000, tools=20, grows=True, translated=True), (LiteLLM,), divisor=10),
    Workload("translated-stream-200", Chat(stream=True, chunks=200, translated=True), (LiteLLM,), divisor=10),
    Workload("tools-call", ToolCall("echo", lambda number: {"text": f"Call {number}"}), _MCP, divisor=5),
    Workload(
        "guarded-write",
        ToolCall("save_note", lambda number: {"path": f"/notes/{number}.txt", "text": f"Note {number}"}),
        _MCP,
        divisor=2,
    ),
    Workload("tools-list", ToolList(), _MCP, divisor=100),
    # One request on each of 32 connections would take FastMCP longer than a whole round.
    Workload(
        "tools-call-10m",
        ToolCall("read_document", lambda number: {"title": f"Call {number}. ", "size": 10_000_000}),
        (FastMCP,),
        connections=4,
    ),
    Workload("tools-list-2000", ToolList(_FIFTY_SERVERS), (FastMCP,), connections=4),
)
