"""LangGraph, with a guarded tool. See docs/local-tools.md."""

import sys

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from tallygate.client import Tallygate

gate = Tallygate()


@tool
@gate.tool(on_stop="return")
def refund(order: str, amount: float, reason: str = "none given") -> str:
    """Pays an amount back on an order."""
    return f"Refunded {amount:.2f} on order {order} ({reason})."


model = ChatOpenAI(model="fast").bind_tools([refund])
graph = StateGraph(MessagesState)
graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
graph.add_node("tools", ToolNode([refund]))
graph.add_edge(START, "model")
graph.add_conditional_edges("model", tools_condition)
graph.add_edge("tools", "model")

state = graph.compile().invoke({"messages": [("user", sys.argv[1])]})
sys.stdout.write(f"{state['messages'][-1].content}\n")
