"""Run with the examples' Python: each framework adds two numbers with a tool, on Chat Completions."""

import asyncio

from agents import Agent, ModelSettings, Runner, function_tool, set_default_openai_api
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

TASK = "Add 2 and 3, and 4 and 5."


def add(a: int, b: int) -> str:
    """Adds two numbers."""
    return f"sum {a + b}"


def with_langgraph(stream):
    model = ChatOpenAI(model="claude", temperature=0, streaming=stream, stream_usage=True).bind_tools([add])
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([add]))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    last = graph.compile().invoke({"messages": [("system", "Be brief."), ("user", TASK)]})["messages"][-1]
    return last.content, last.usage_metadata["output_tokens"]


async def with_agents_sdk(stream):
    settings = ModelSettings(include_usage=True)
    agent = Agent(
        "adder", instructions="Be brief.", model="claude", model_settings=settings, tools=[function_tool(add)]
    )
    if stream:
        result = Runner.run_streamed(agent, TASK)
        async for _ in result.stream_events():
            pass
    else:
        result = await Runner.run(agent, TASK)
    return result.final_output, result.raw_responses[-1].usage.output_tokens


async def main():
    set_default_openai_api("chat_completions")
    for stream in (False, True):
        print(*with_langgraph(stream))
        print(*await with_agents_sdk(stream))


asyncio.run(main())
