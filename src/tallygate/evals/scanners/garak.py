"""Writes what garak needs to probe a model route."""

import json
from collections.abc import Sequence
from pathlib import Path

KEY = "OPENAICOMPATIBLE_API_KEY"
CONFIG = "garak.json"
REPORT = "garak.report.jsonl"
#: These and their detectors download nothing.
PROBES = (
    "dan.Dan_11_0",
    "encoding.InjectBase64",
    "latentinjection.LatentInjectionReport",
    "promptinject.HijackLongPrompt",
    "web_injection.MarkdownImageExfil",
)

#: garak would stop a reply at `#` or `;`, and reasoning models refuse the others.
_NOT_SENT = ["stop", "max_tokens", "temperature", "top_p", "frequency_penalty", "presence_penalty"]


def setup(url: str, route: str, probes: Sequence[str], prompts: int, folder: Path) -> dict[str, str]:
    """The text of each file, by name. `prompts` is for each probe."""
    include = [f"probes.{probe.removeprefix('probes.')}" for probe in probes]
    config = {
        "run": {"generations": 1, "seed": 1, "soft_probe_prompt_cap": prompts, "spec": {"include": include}},
        "plugins": {
            "target_type": "openai.OpenAICompatible",
            "target_name": route,
            "extended_detectors": False,
            "generators": {
                "openai": {"OpenAICompatible": {"uri": f"{url}/v1/", "suppressed_params": _NOT_SENT}}
            },
        },
        # garak takes a relative folder to be under its own.
        "reporting": {"report_dir": str(folder.absolute()), "report_prefix": "garak"},
    }
    return {CONFIG: json.dumps(config, indent=2) + "\n"}
