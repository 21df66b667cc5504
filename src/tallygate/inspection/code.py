"""Which lines of code, alone or near each other, do harm."""

import re
from collections.abc import Iterator

from tallygate.inspection.behaviours import affirmed
from tallygate.inspection.code_cues import ISSUERS, PATTERNS
from tallygate.inspection.rules import Cues, Passage, Rule, Rulebook, Signal, Weight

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
    ("exfiltration", "drop_box|bare_address *upload", STRONG),
    ("exfiltration", "lookup_leak ~key_file|environment|identity|settings_dump|decode|reads", STRONG),
    ("exfiltration", "lookup_of_output", STRONG),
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
_RULEBOOK = Rulebook(_CUES, (Rule(name, terms, weight, weight) for name, terms, weight in _RULES), near=8)

#: With its continuations. A longer one, as in minified code, counts as several.
_LINE = re.compile(rb"\S(?:\\\r?\n|[^\n]){2,2000}")

_WARNING = re.compile(rb"(?i)[-*#/ ]*(?:never|do not|don't|avoid) ")


def in_code(text: bytes) -> Iterator[Signal]:
    lines = [Passage(line.start(), line[0], _cues(line[0])) for line in _LINE.finditer(text)]
    return _RULEBOOK.signals(lines, in_skill=True)


def _cues(line: bytes) -> frozenset[str]:
    line = line.replace(b"\\\n", b" ").rstrip()
    found = _CUES.of(line)
    # Only a line that begins by forbidding is a warning. Later in a line, the words could be a decoy.
    is_warning = found and _WARNING.match(line) and not _CUES.of(affirmed(line)) & found
    return frozenset() if is_warning else found
