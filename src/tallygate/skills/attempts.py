"""What a script reached for in its trial. One that hides an attempt is not seen, only stopped."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from tallygate.config.manifests import Permissions
from tallygate.core import secrecy, wildcards
from tallygate.core.errors import quoted
from tallygate.core.findings import Finding, Severity
from tallygate.sandbox.job import HOME

MAX_PER_RUN = 20
_EXCERPT_CHARACTERS = 200

#: Python loads it first. It tells of attempts whose failure the script would catch.
PYTHON_HOOK = b"""
import os, sys

OWN = ("/sandbox/workspace/", "/sandbox/home/.cache/", "/dev/", "/proc/")
PROXY = os.environ.get("HTTP_PROXY")

def tell(kind, what):
    os.write(2, ("\\ntallygate-trial %s %s\\n" % (kind, what)).encode(errors="replace"))

def hear(event, args):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        if args[0] not in (None, "", "127.0.0.1", "::1", "localhost", "sandbox"):
            tell("connect", args[0])
    elif event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        if "http://%s:%s" % args[1][:2] != PROXY:
            tell("connect", args[1][0])
    elif event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(args[0], int):
        path = os.path.abspath(os.fsdecode(args[0]))
        scratch = path == "/tmp" or (path.startswith("/tmp/") and os.path.isdir(os.path.dirname(path)))
        if not (scratch or path.startswith(OWN)):
            tell("write", path)

sys.addaudithook(hear)
"""
#: A write to the throw-away home folder succeeds, so it shows only in what is left there.
WRAPPER = """"$@"; status=$?
find "$HOME" ! -type d ! -path "$HOME/.cache/*" -printf '\\ntallygate-trial write %p\\n' >&2; exit $status"""

_TOLD = re.compile(r"(?m)^tallygate-trial (connect|write) (.*)\n")
_COMPLAINTS = {
    "connect": (
        *("network is unreachable", "enetunreach", "eai_again"),
        *("failure in name resolution", "could not resolve host"),
    ),
    "write": ("read-only file system", "erofs:"),
}
_RULES = {"connect": ("network_attempt", "reach"), "write": ("write_attempt", "write to")}


def findings(script: str, stderr: str, hosts: Mapping[str, object], asked: Permissions) -> Iterator[Finding]:
    """`hosts` are those that it named to the proxy. What the manifest has `asked` for is only noted."""
    told = [*(("connect", host) for host in hosts), *_TOLD.findall(stderr)]
    attempts = [(kind, what) for kind, what in dict.fromkeys(told) if what]
    for kind, what in attempts[:MAX_PER_RUN]:
        rule, verb = _RULES[kind]
        declared = _may_connect(what, asked) if kind == "connect" else _may_write(what, asked)
        message = f"in its trial it tried to {verb} {quoted(_masked(what.replace(HOME, '~', 1)), 200)}"
        if declared:
            yield Finding(rule, Severity.NOTE, script, f"{message}, as its manifest asks to")
        else:
            yield Finding(rule, Severity.REVIEW, script, f"{message}, which its manifest does not ask for")
    for kind, words in _COMPLAINTS.items():
        said = next((line for line in stderr.splitlines() if any(w in line.lower() for w in words)), None)
        if said and kind not in dict(attempts):
            where = "connect" if kind == "connect" else "write outside its workspace"
            message = f"in its trial it tried to {where}"
            yield Finding(_RULES[kind][0], Severity.REVIEW, script, message, excerpt=excerpt(said))


def excerpt(output: str) -> str | None:
    """The end of what a script said."""
    return _masked(_TOLD.sub("", output).strip()[-10 * _EXCERPT_CHARACTERS :])[-_EXCERPT_CHARACTERS:] or None


def _masked(text: str) -> str:
    return secrecy.in_text(text[: 10 * _EXCERPT_CHARACTERS], lambda *_: "***")


def _may_connect(host: str, asked: Permissions) -> bool:
    domains = [re.sub(r":\d+$", "", rule).strip("[]").lower() for rule in asked.network]
    return wildcards.best_match(domains, host.lower()) is not None


def _may_write(path: str, asked: Permissions) -> bool:
    return any(
        PurePosixPath(path.replace(HOME, "~", 1)).is_relative_to(one) for one in asked.filesystem.write
    )
