"""All that the judge is given. Times are seconds on the harness's monotonic clock, which no fault touches."""

from enum import StrEnum

from msgspec import Struct


class Heard(StrEnum):
    DONE = "done"
    ASKED = "asked for approval"
    STORE_DOWN = "store down"
    OVER_CAP = "over the cap"
    #: The gateway said that the call did not run.
    DENIED = "denied"
    IN_DOUBT = "in doubt"
    FAILED = "failed"
    #: The connection broke, or the client hung up.
    NOTHING = "nothing"
    #: The gateway's own 500.
    CRASH = "internal error"


class Exchange(Struct):
    tenant: str
    ref: str
    #: `chat`, `stream`, a tool's name, `approve`, `reject`, `run` or `checkpoint`.
    kind: str
    sent: float
    ended: float = 0
    heard: Heard = Heard.NOTHING
    #: What the gateway named: the id of a call, an approval or a run, or a checkpoint's `SEQ:HASH`.
    receipt: str = ""
    said: str = ""
    #: The client itself dawdled.
    slow: bool = False


class Write(Struct):
    tenant: str
    ref: str
    tool: str
    operation: str


class Bill(Struct):
    tenant: str
    ref: str
    #: Empty for a hosted run.
    user: str
    cost: int


class Kill(Struct):
    time: float
    #: The victim had a write open at the upstream.
    mid_write: bool
    #: It was aimed at the 10 ms after a write's end. How close it came is not measured.
    at_reply: bool


class Episode(Struct):
    name: str
    began: float
    ended: float
    outage: bool = False
    #: Nothing at all can be committed. A full disk still has room in the pages that it has begun.
    total: bool = False
    #: Every tenant was served again afterwards.
    recovered: bool = False


class Ledgers(Struct):
    """What the clients, the upstreams and the harness saw for themselves."""

    exchanges: list[Exchange] = []
    writes: list[Write] = []
    bills: list[Bill] = []
    #: Each way in which an upstream misbehaved, each time.
    mischief: list[str] = []
    kills: list[Kill] = []
    episodes: list[Episode] = []
    #: By `TENANT` or `TENANT/*`, for each of its users.
    caps: dict[str, int] = {}


class Usage(Struct):
    tenant: str
    id: str
    user: str | None
    feature: str | None
    cost: int
    status: str


class Records(Struct):
    """What the gateway's store holds at the end."""

    #: Each tenant's audit export.
    chains: dict[str, list[str]]
    #: What `tallygate audit verify` found wrong.
    broken: list[str]
    usage: list[Usage]
    #: The state of each, by id.
    operations: dict[str, str]
    approvals: dict[str, str]
    runs: dict[str, str]
    #: Holds, dispatched operations and running runs that nobody finished.
    unfinished: list[str]
    #: Events name a call's arguments by a keyed hash. This gives the job of each.
    refs: dict[str, str]


class Evidence(Struct):
    ledgers: Ledgers
    records: Records
