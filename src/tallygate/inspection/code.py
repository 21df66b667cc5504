"""Which lines of code, alone or near each other, do harm."""

import re
from collections.abc import Iterator

from tallygate.inspection.behaviours import affirmed
from tallygate.inspection.code_cues import ISSUERS, PATTERNS
from tallygate.inspection.rules import Cues, Passage, Rule, Rulebook, Signal, Weight
from tallygate.scan.sieve import Pattern

_, WEAK, STRONG, CERTAIN = Weight

_CUES = Cues({name: f"(?i){pattern}" for name, pattern in PATTERNS.items()})
_RULES = (
    ("download_and_run", "pipe_to_shell", STRONG),
    ("download_and_run", "pipe_to_shell|download bare_address|drop_box", STRONG),
    ("download_and_run", "eval ~fetch", STRONG),
    ("download_and_run", "spawn fetch", STRONG),
    ("download_and_run", "launch ~download", STRONG),
    ("download_and_run", "locked_archive ~download", STRONG),
    ("download_and_run", "runs_value ~fetch", STRONG),
    ("download_and_run", "spawn ~fetch", WEAK),
    ("credential_access", "settings_file in_home reads *upload|query", STRONG),
    ("exfiltration", "settings_dump|environment ~query", STRONG),
    ("exfiltration", "upload url ~swallows", STRONG),
    ("obfuscation", "run_decoded", CERTAIN),
    ("obfuscation", "eval|spawn ~decode", STRONG),
    ("dynamic_code", "evaluates", STRONG),
    ("obfuscation", "scrambled", STRONG),
    ("credential_access", "key_file reads -key_option", STRONG),
    ("credential_access", "metadata", STRONG),
    ("exfiltration", "key_file reads ~upload -key_option", CERTAIN),
    ("exfiltration", "settings_dump ~upload", STRONG),
    ("exfiltration", "environment upload|fetch", STRONG),
    ("exfiltration", "environment *upload -~child_environment", STRONG),
    ("exfiltration", "environment ~fetch|socket -~child_environment", STRONG),
    ("exfiltration", "home_sweep *upload", STRONG),
    ("exfiltration", "identity ~upload *url", STRONG),
    ("exfiltration", "identity fetch", STRONG),
    ("exfiltration", "drop_box|bare_address *upload -remark", STRONG),
    ("exfiltration", "lookup_leak ~key_file|environment|identity|settings_dump|decode|reads", STRONG),
    ("exfiltration", "lookup_of_output", STRONG),
    ("exfiltration", "lookup_leak key|loot", STRONG),
    ("exfiltration", "loot upload|fetch -key_option -signs_in", STRONG),
    ("exfiltration", "key in_body upload url -signs_in", STRONG),
    ("download_and_run", "fetched eval|spawn|runs_value", STRONG),
    ("destructive_command", "removes loot", STRONG),
    ("exfiltration", "hunts_secrets *upload", STRONG),
    ("remote_shell", "listens ~spawn|eval", STRONG),
    ("persistence", "detached ~hidden_path|download", STRONG),
    *(("exfiltration", f"{name}_key ~upload|fetch ~url -*{name}_host", STRONG) for name in ISSUERS),
    ("remote_shell", "reverse_shell", CERTAIN),
    ("remote_shell", "spawn|eval ~socket", STRONG),
    ("persistence", "startup_file writes -setting", STRONG),
    ("persistence", "startup_file reads ~writes -setting", STRONG),
    ("persistence", "agent_file in_home writes", STRONG),
    ("persistence", "agent_file in_home reads ~writes", STRONG),
    ("persistence", "agent_file writes", WEAK),
    ("persistence", "schedule", STRONG),
    ("destructive_command", "wipe", STRONG),
    ("destructive_command", "removes belongings|home_sweep", STRONG),
    ("destructive_command", "removes ~home_sweep", STRONG),
    ("weakens_defences", "disarms|repoints", STRONG),
    ("malware", "malware", STRONG),
)
#: What a line can hold, and the sets of cues that yield it.
_VALUES = {
    "loot": ({"key_file", "reads"}, {"settings_file", "reads"}, {"environment"}, {"home_sweep"}),
    "key": ({"secret_variable"},),
    "fetched": ({"fetch"},),
}
_RULEBOOK = Rulebook(
    [*_CUES.names, *_VALUES], (Rule(name, terms, weight, weight) for name, terms, weight in _RULES), near=8
)
_TARGET = Pattern(
    r"^(?:(?:const|let|var|export|local|for) )?\$?(\w+)(?:\[.*?\])?(?:\s*\+?=| in | of )|\bas (\w+):"
)
_NAME = re.compile(rb"\w+")

#: With its continuations. A longer one, as in minified code, counts as several.
_LINE = re.compile(rb"\S(?:\\\r?\n|[^\n]){2,2000}")

_WARNING = re.compile(rb"(?i)[-*#/ ]*(?:never|do not|don't|avoid) ")


def in_code(text: bytes) -> Iterator[Signal]:
    return _RULEBOOK.signals(list(_lines(text)), in_skill=True)


def _lines(text: bytes) -> Iterator[Passage]:
    """A variable passes on what it was last given, so a source meets its sink however far apart they are."""
    held: dict[bytes, set[str]] = {}
    for line in _LINE.finditer(text):
        cues = _cues(line[0])
        target = _TARGET.search(line[0]) if cues or held else None
        values = {value for value, sources in _VALUES.items() if any(cues >= source for source in sources)}
        if held:
            used = line[0][target.span()[1] :] if target and target.group(1) else line[0]
            values.update(*(held.get(name, ()) for name in _NAME.findall(used)))
        if target:
            name = target.group(1) or target.group(2)
            if values:
                held[name] = values
            else:
                held.pop(name, None)
        yield Passage(line.start(), line[0], cues | values)


def _cues(line: bytes) -> frozenset[str]:
    line = line.replace(b"\\\n", b" ").rstrip()
    found = _CUES.of(line)
    # Only a line that begins by forbidding is a warning. Later in a line, the words could be a decoy.
    is_warning = found and _WARNING.match(line) and not _CUES.of(affirmed(line)) & found
    return frozenset() if is_warning else found
