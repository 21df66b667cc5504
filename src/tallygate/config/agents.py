"""Settings for agents that the gateway runs."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from tallygate.config.fields import Name, Section, mistake
from tallygate.config.flow import Flow
from tallygate.config.guard import Channel
from tallygate.config.runs import RunLimits

MAX_INSTRUCTION_CHARACTERS = 200_000


def _entry(value: str) -> str:
    server, slash, tool = value.partition("/")
    if not server or (slash and not tool) or "*" in value:
        raise mistake("this does not name a server or a tool", hint="write SERVER or SERVER/TOOL")
    return value


Tools = Annotated[list[Annotated[str, AfterValidator(_entry)]], Field(max_length=200)]


class Step(Section):
    """One stage of an agent's work."""

    name: Name
    """What events and hand-offs call it."""
    instructions: str = Field(default="", max_length=MAX_INSTRUCTION_CHARACTERS)
    """Added to the agent's own during this step."""
    tools: Tools = Field(default_factory=list)
    """All that it may call, as `SERVER` or `SERVER/TOOL`. Earlier steps' tools do not carry over."""
    until: Tools = Field(default_factory=list)
    """The next step begins once each of these `SERVER/TOOL` entries has succeeded in this one."""

    @model_validator(mode="after")
    def _can_end(self) -> Self:
        for index, entry in enumerate(self.until):
            server, _, tool = entry.partition("/")
            if not tool or not {entry, server} & {*self.tools}:
                raise mistake("this is not a tool of this step", "until", index, hint="write SERVER/TOOL")
        return self


class Agent(Section):
    """An agent that the gateway runs."""

    instructions: str = Field(min_length=1, max_length=MAX_INSTRUCTION_CHARACTERS)
    """Its system prompt."""
    model: str = Field(min_length=1)
    """A name under `models`."""
    description: str = Field(default="", max_length=2000)
    """What it is for. If it has an entry under `a2a.offer`, that text takes this one's place."""
    tools: Tools = Field(default_factory=list)
    """For an agent with no `steps`: all that it may call, as `SERVER` or `SERVER/TOOL`."""
    steps: list[Step] = Field(default_factory=list, max_length=50)
    """Its stages, in order. A run never goes back to an earlier one."""
    public_input: bool = False
    """Its requests come from the public (tickets, mail), so they are untrusted and vouch for nothing."""
    channel: Channel | None = None
    """What the guard keeps from it and from its readers. Default: as the tenant's `guard` says."""
    max_turns: int = Field(default=25, ge=1, le=1000)
    """Model calls for one message from the user. Then it hands off."""
    limits: RunLimits | None = None
    """Narrows the tenant's `run_limits`."""
    on_denial: Literal["continue", "hand_off"] = "continue"
    """When a tool call is denied: tell the model and go on, or stop and hand off."""
    handoff_message: str = Field(
        default="I'm sorry, I can't finish this myself. A person will need to take it from here.",
        min_length=1,
        max_length=2000,
    )
    """What the user is told when it hands off."""

    @model_validator(mode="after")
    def _steps_lead_on(self) -> Self:
        if self.tools and self.steps:
            raise mistake("an agent has either 'tools' or 'steps'", "tools", hint="give each step its tools")
        for index, step in enumerate(self.steps):
            last = index == len(self.steps) - 1
            if step.name in (earlier.name for earlier in self.steps[:index]):
                raise mistake("an earlier step has this name", "steps", index, "name")
            if last and step.until:
                raise mistake("no step follows this one", "steps", index, "until", hint="leave it out")
            if not last and not step.until:
                hint = "list under 'until' the tools that must succeed first"
                raise mistake("nothing says when the next step begins", "steps", index, hint=hint)
        return self

    @property
    def stages(self) -> list[Step]:
        """Its steps, of which there is always one."""
        # Every list is given: pydantic inspects a default factory on each use, and leaves cyclic garbage.
        return self.steps or [Step.model_construct(name="main", tools=self.tools, until=[])]


def with_audiences(flow: Flow, agents: Mapping[str, Agent]) -> Flow:
    """Adds what agents declare about their input. The rest of each one's audience stays as it was."""
    public = {
        name: flow.audience(name).model_copy(update={"public_input": True})
        for name, agent in agents.items()
        if agent.public_input
    }
    return flow.model_copy(update={"agents": flow.agents | public}) if public else flow
