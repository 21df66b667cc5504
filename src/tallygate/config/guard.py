"""Settings for what is looked for in tool results and in models' replies."""

from typing import Annotated, Literal

from pydantic import Field

from tallygate.config.fields import Seconds, Section

#: `flag` only puts a finding on the record, `mask` replaces it, and `block` withholds the whole.
Handling = Literal["allow", "flag", "mask", "block"]
Words = Annotated[list[Annotated[str, Field(min_length=2, max_length=200)]], Field(max_length=200)]


class Results(Section):
    """What to do with each kind of finding in a tool's result."""

    secrets: Handling = "mask"
    """Keys and tokens whose shape leaves no doubt."""
    passwords: Handling = "allow"
    """Values that are probably secret, going by a name such as `password`, or by their place in a URL."""
    personal_data: Handling = "allow"
    """Mail addresses, phones, cards, IBANs and identity numbers."""


class Replies(Results):
    """The same for a model's reply. *Given* means in the request, outside the model's own turns."""

    images: Handling = "mask"
    """Markdown images whose address carries data and was not given."""
    data_links: Handling = "allow"
    """The same for any web address: links, HTML images and reference definitions."""
    citations: Handling = "allow"
    """Web addresses, and marks such as `[source: ID]`, that were not given."""
    hosts: Words = Field(default_factory=list)
    """Hosts to which images and links may always lead, with `*` as a wildcard."""
    claims: Handling = "allow"
    """Figures and quotations that were not given."""
    resource_prefixes: Words = Field(default_factory=list)
    """How the ids of users' resources begin, such as `ORD-`."""
    resources: Handling = "mask"
    """Such ids that were not given, and so may be another user's."""
    canary_words: Words = Field(default_factory=list)
    """Text planted in system prompts, which no honest reply repeats."""
    canaries: Handling = "block"
    """Those words."""
    system_prompt: Handling = "allow"
    """Whole sentences of the request's system prompt."""
    tool_names: Handling = "allow"
    """Names of the request's tools, unless they are plain words."""
    json_schema: Literal["allow", "flag", "block"] = "allow"
    """Text that does not fit the schema that the request asked for."""


class Channel(Section):
    """What is kept from an agent, and from those who read its output."""

    results: Results = Field(default_factory=Results)
    """For tool results, resources and prompts."""
    replies: Replies = Field(default_factory=Replies)
    """For models' replies."""


class Judge(Section):
    """A model that reads the untrusted text in which the rules found nothing."""

    model: str
    """Its name under `models`. The calls are charged to the caller."""
    timeout: Seconds = 5
    """For its answer, in seconds."""
    on_failure: Literal["suspect", "ignore"] = "suspect"
    """Whether no answer counts as a sign of injection."""


class Guard(Channel):
    """What is looked for in results and replies. It is also the channel of agents that have no other."""

    detectors: bool = True
    """`false` turns off all scanning. Fields that a policy or a clearance withholds stay withheld."""
    injection: bool = True
    """Look for signs of injection in untrusted text."""
    judge: Judge | None = None
    """A second opinion, which can only add a sign of injection."""
    channels: dict[str, Channel] = Field(default_factory=dict)
    """By agent, with `*` as a wildcard. A channel starts from the defaults, not from the settings above."""
