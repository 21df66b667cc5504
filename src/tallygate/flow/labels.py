"""What a task has been exposed to. Nothing here is ever taken back."""

from msgspec import Struct

from tallygate.core.labels import DataClass, Trust

#: Past this many, further labels lose their source. What they restrict is kept.
MAX_SOURCES = 64
MAX_SOURCE_CHARACTERS = 128
_OTHER_SOURCES = "other sources"
#: The source that marks a task as having read a document that only some users may read.
PRIVATE_DOCUMENT = "knowledge/private"


class Label(Struct, omit_defaults=True):
    """On all that came from one source."""

    source: str
    trust: Trust
    data_class: DataClass = DataClass.PUBLIC
    purposes: list[str] | None = None
    destinations: list[str] | None = None
    #: When the oldest of it may no longer be used.
    expires_at: int | None = None
    injection: bool = False


class Labels(Struct, omit_defaults=True):
    entries: list[Label] = []
    public_input: bool = False
    #: The harness stated the request when it started the run.
    has_input: bool = False
    #: It has read an untrusted result, so a model may since have put an attacker's words in any role.
    exposed: bool = False
    #: It wrote more values than can be remembered, so any verified field could be one of them.
    saturated: bool = False
    #: Where its latest conversations ended. See `bookmarks`.
    bookmarks: list[tuple[int, int]] = []
    #: Its latest system prompts.
    prompts: list[int] = []

    @property
    def tainted(self) -> bool:
        return any(label.trust is Trust.UNTRUSTED for label in self.entries)

    @property
    def injection(self) -> bool:
        return any(label.injection for label in self.entries)

    @property
    def data_class(self) -> DataClass:
        return highest(*(label.data_class for label in self.entries))

    def add(self, new: Label, now: int, lifetime: int | None = None) -> None:
        source = new.source
        if len(self.entries) >= MAX_SOURCES and all(label.source != source for label in self.entries):
            source = _OTHER_SOURCES
        terms = (source, new.trust, new.purposes, new.destinations)
        for label in self.entries:
            if terms == (label.source, label.trust, label.purposes, label.destinations):
                label.data_class = highest(label.data_class, new.data_class)
                break
        else:
            label = Label(source, new.trust, new.data_class, new.purposes, new.destinations)
            self.entries.append(label)
        label.injection |= new.injection
        if lifetime is not None:
            label.expires_at = min(label.expires_at or now + lifetime, now + lifetime)


def highest(*classes: DataClass) -> DataClass:
    return max(classes, key=lambda level: level.rank, default=DataClass.PUBLIC)


def source_name(text: str) -> str:
    """A client chooses the names of its local tools."""
    return "".join(filter(str.isprintable, text[:MAX_SOURCE_CHARACTERS]))
