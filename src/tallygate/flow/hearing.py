"""What a model request shows of its run: whose words are new in it, and what the model has been given."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from tallygate.config.contracts import Contract
from tallygate.config.packs.local import local_contract
from tallygate.config.tenants import TenantSettings
from tallygate.core import results
from tallygate.core.callers import Caller
from tallygate.core.jsonio import Json
from tallygate.core.labels import DataClass, Trust
from tallygate.flow import conversation, naming, observation, opening, voices
from tallygate.flow.bookmarks import Place, Transcript
from tallygate.flow.conversation import Part, Role
from tallygate.flow.evidence import Batch, Grade, Hasher
from tallygate.flow.labels import Label, Labels, highest, source_name
from tallygate.flow.observation import Observation
from tallygate.flow.tasks import Task

#: How many conversations and system prompts of one task are recognised.
MAX_BOOKMARKS = 32
#: Of one request, only so many of the newest parts give evidence. Older ones give only their labels.
MAX_PARTS_WITH_EVIDENCE = 64
#: Phrases cost a hash each, so all but a user's first and last messages get only this much reading.
BRIEF_CHARACTERS = 200

_INSTRUCTIONS = "the operator's instructions"
_SYSTEM = "a system prompt"
_ATTACHED = "an attachment or a provider's own tool"
_NO_CONTRACT = Contract(data_class=DataClass.PUBLIC)


class _Said(NamedTuple):
    words: Batch
    #: It comes after messages that the task has already seen.
    follows: bool


class _Read(NamedTuple):
    observation: Observation
    text: str = ""
    #: The keys under which the hub would have noted this result.
    receipts: tuple[int, ...] = ()


class Heard:
    """Nothing is read until it is asked for, since most requests with no run never get one."""

    def __init__(
        self,
        hasher: Hasher,
        caller: Caller,
        settings: TenantSettings,
        dialect: str,
        body: Json,
        headers: Mapping[bytes, bytes],
        labels: Labels,
        requests: opening.Requests = opening.NO_REQUESTS,
    ) -> None:
        self.settings = settings
        self.requests = requests
        self._hasher, self._caller, self._labels = hasher, caller, labels
        self._dialect, self._body, self._headers = dialect, body, headers
        self._allowance = 2 * naming.MAX_PHRASE_CHARACTERS

    @property
    def data_class(self) -> DataClass:
        """The most closely held data in the run or in this conversation."""
        if self._caller.run is None and not self.settings.local_tools:
            return self._labels.data_class
        answered = (self._tool_of(index, part)[1] for index, part in self._new if part.role is Role.RESULT)
        return highest(self._labels.data_class, *(contract.data_class for contract in answered))

    @property
    def untrusted(self) -> list[str]:
        """The new text that is worth a look for signs of injection."""
        return [entry.text for entry in self._entries if isinstance(entry, _Read) and entry.text]

    def prepare(self) -> "Heard":
        """Does all the reading and hashing, so that none is left for the transaction."""
        _ = self._entries, self._bookmark
        return self

    def apply(self, task: Task, injection: bool) -> None:
        labels, now = task.labels, task.tx.now
        was_exposed = labels.exposed
        labels.public_input |= self._public and not self._caller.depth
        for entry in self._entries:
            if isinstance(entry, _Said):
                # Once a model has read an attacker's text, it may be the author of any new conversation.
                if not (labels.exposed if labels.has_input else was_exposed and not entry.follows):
                    labels.add(Label(entry.words.evidence.source, Trust.INSTRUCTION), now)
                    task.keep(entry.words, Grade.SEEN if labels.exposed else None)
            elif not task.evidence(entry.receipts):
                entry.observation.apply(task)
                if injection and entry.text and entry.observation.label:
                    labels.add(Label(entry.observation.label.source, Trust.UNTRUSTED, injection=True), now)
        if self._bookmark:
            others = [mark for mark in labels.bookmarks if mark not in (self._place.bookmark, self._bookmark)]
            labels.bookmarks = [*others, self._bookmark][-MAX_BOOKMARKS:]
        if self._prompt[1] not in labels.prompts:
            labels.prompts = [*labels.prompts, self._prompt[1]][-MAX_BOOKMARKS:]

    @cached_property
    def _transcript(self) -> Transcript:
        return Transcript(self._hasher, conversation.messages(self._dialect, self._body))

    @cached_property
    def _place(self) -> Place:
        if self._continues_stored and self._labels.bookmarks:
            return Place(0, 0)
        return self._transcript.place(self._labels.bookmarks)

    @cached_property
    def _bookmark(self) -> tuple[int, int] | None:
        return self._transcript.bookmark(count) if (count := len(self._transcript)) else None

    @cached_property
    def _prompt(self) -> tuple[str, int]:
        text = conversation.system_prompt(self._body)
        return text, self._hasher.key("prompt", text)

    @cached_property
    def _new(self) -> list[tuple[int, Part]]:
        indexes = range(self._place.start, len(self._transcript))
        return [(index, part) for index in indexes for part in self._transcript.parts(index)]

    @cached_property
    def _entries(self) -> list[_Said | _Read]:
        entries: list[_Said | _Read] = []
        if self._prompt[0] and self._prompt[1] not in self._labels.prompts:
            entries += self._from_system(self._prompt[0])
        spoken = [index for index, part in self._new if part.role is Role.USER]
        for position, (index, part) in enumerate(self._new, -len(self._new)):
            recent = position >= -MAX_PARTS_WITH_EVIDENCE
            if part.role is Role.SYSTEM:
                entries += self._from_system(part.text)
            elif part.role is Role.USER:
                entries += self._from_user(index, part.text, recent, index in (spoken[0], spoken[-1]))
            elif part.role is Role.RESULT:
                entries.append(self._from_tool(index, part, recent))
            elif part.role is Role.ATTACHMENT:
                entries.append(self._untrusted(_ATTACHED))
        if conversation.provider_reads(self._body):
            entries.append(self._untrusted(_ATTACHED))
        if self._continues_stored and not self._labels.bookmarks:
            entries.append(self._untrusted(opening.UNKNOWN))
        return entries

    @property
    def _continues_stored(self) -> bool:
        return any(self._body.get(name) for name in ("previous_response_id", "conversation", "thread"))

    @cached_property
    def _public(self) -> bool:
        return self._labels.public_input or self.settings.flow.audience(self._caller.agent).public_input

    @cached_property
    def _coding_agent(self) -> bool:
        """These put skills and servers' instructions in the system role."""
        return b"x-claude-code-session-id" in self._headers or b"x-codex-turn-metadata" in self._headers

    @cached_property
    def _delegated(self) -> bool:
        """A model wrote this conversation's prompt."""
        headers = self._headers
        if self._caller.depth or b"x-claude-code-agent-id" in headers:
            return True
        return self._coding_agent and headers.get(b"thread-id") not in (None, headers.get(b"session-id"))

    @cached_property
    def _aside(self) -> bool:
        """Claude Code has fetched pages and command output digested in conversations that have no tools."""
        begun_beside = self._place.follows is None and bool(self._labels.bookmarks)
        return begun_beside and b"x-claude-code-session-id" in self._headers and not self._body.get("tools")

    def _from_system(self, text: str) -> Iterator[_Said | _Read]:
        if self._coding_agent or self.settings.flow.system_prompts == "untrusted":
            # A prompt is full of orders to the model, which a detector would take for an injection.
            yield self._untrusted(_SYSTEM, text)._replace(text="")
            return
        own, pasted = voices.of_operator(text)
        if not (self._delegated or self._labels.exposed):
            yield _Said(self._named(_INSTRUCTIONS, own, in_full=True, only_distinctive=True), False)
        if pasted:
            yield self._untrusted(_SYSTEM, pasted)

    def _from_user(self, index: int, text: str, recent: bool, first_or_last: bool) -> Iterator[_Said | _Read]:
        if self._public or self._aside:
            yield self._untrusted(opening.PUBLIC if self._public else opening.PASTED, text)
            return
        own, pasted = voices.of_user(text)
        if (recent or first_or_last) and own.strip() and not self._delegated:
            follows = self._place.follows is not None and index >= self._place.follows
            yield _Said(self._named(opening.REQUEST, own, in_full=first_or_last), follows)
        if pasted:
            yield self._untrusted(opening.PASTED, pasted)

    def _named(self, source: str, text: str, *, in_full: bool, only_distinctive: bool = False) -> Batch:
        size = naming.MAX_PHRASE_CHARACTERS if in_full and self._allowance > 0 else BRIEF_CHARACTERS
        self._allowance -= min(len(text), size) if in_full else 0
        return self._hasher.named(source, naming.named(text, size, only_distinctive=only_distinctive))

    def _from_tool(self, index: int, part: Part, recent: bool) -> _Read:
        call, contract = self._tool_of(index, part)
        result = {
            "content": [{"type": "text", "text": part.text}] if part.text else [],
            "isError": part.failed,
        }
        label = observation.label_of(
            contract, source_name(call.tool if call else "a local tool"), result, False
        )
        rules, hasher = self.settings.flow, self._hasher
        if recent:
            given = observation.parsed(call.text) if call else {}
            arguments = given if isinstance(given, dict) else {"input": given}
            observed = observation.observe(hasher, rules, contract, label, arguments, result, relayed=False)
        else:
            observed = Observation(rules, label, observation.lifetime_of(contract), from_tool=True)
        if call and call.tool in self.settings.local_tools:
            return _Read(observed, part.text if label.trust is Trust.UNTRUSTED else "")
        return _Read(
            observed, part.text, tuple(hasher.key(*observation.receipt(t)) for t in _unwrapped(part.text))
        )

    def _tool_of(self, index: int, result: Part) -> tuple[Part | None, Contract]:
        call = self._transcript.call_of(index, result)
        local = local_contract(self.settings, call.tool) if call else None
        return call, local.contract if local else _NO_CONTRACT

    def _untrusted(self, source: str, text: str = "") -> _Read:
        return _Read(opening.untrusted(self._hasher, self.settings.flow, source, text), text)


def _unwrapped(text: str) -> Iterator[str]:
    """Some clients show their model a result's text, and some its content blocks as JSON."""
    if len(text) > observation.MAX_PARSED_CHARACTERS:
        return
    yield text
    if '"text"' in text[:64] and not isinstance(found := observation.parsed(text), str):
        blocks = found if isinstance(found, list) else [found]
        texts = results.texts({"content": blocks})
        if len(texts) == len(blocks) and not any(
            block.get(name) for block in blocks for name in block.keys() - {"type", "text"}
        ):
            yield "\n".join(texts)
