"""Turns `os.environ/NAME`, and the secrets that stand in the file, into the gateway's `${NAME}`."""

import os
import re
from collections.abc import Collection
from typing import Any

from tallygate.clients.entries import Entry
from tallygate.clients.litellm.blocks import Block
from tallygate.clients.variables import Rewriter, Variable
from tallygate.core.errors import Refusal

_PREFIX = "os.environ/"
#: What LiteLLM's and vLLM's manuals give a server that needs no key.
_NO_KEY = ("none", "EMPTY")
_REFERENCE = re.compile(r"os\.environ/([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}", re.ASCII)


class Environment:
    def __init__(self, declared: Collection[str], taken: Collection[str]) -> None:
        """`declared` are set by the file's `environment_variables`. No new name is one of `taken`."""
        self._declared = declared
        self.rewriter = Rewriter(Entry("litellm", None, None, {}), "litellm", {*declared, *taken})

    def plain(self, block: Block, *names: str) -> str:
        text = block.text(*names)
        return self._referred(block.at(names[0]), text) or self.rewriter.text(block.at(names[0]), text)

    def secret(self, block: Block, label: str, *names: str) -> str:
        """Whatever it looks like, a value that is no known placeholder is not copied."""
        if (value := block.take(*names)) is None:
            return ""
        where, text = block.at(names[0]), str(value).strip()
        if text in _NO_KEY:
            return text
        return self._referred(where, text) or self.rewriter.new_variable(label, text, f"the value of {where}")

    def headers(self, block: Block) -> dict[str, str]:
        texts = {name: block.text(name) for name in block}
        return {
            name: self._referred(block.at(name), text) or self.rewriter.value(block.where, name, text)
            for name, text in texts.items()
        }

    def variable(self, name: str) -> str:
        return self.rewriter.reference(name, "as LiteLLM has it")

    def ambient(self, *names: str) -> str:
        """For a variable that LiteLLM reads unasked, and only if it is set."""
        name = next((name for name in names if name in self._declared or os.environ.get(name)), None)
        return self.variable(name) if name else ""

    def needed(self, used: Collection[str]) -> list[Variable]:
        return [
            Variable(name, "litellm", f"the value of environment_variables.{name}")
            if name in self._declared
            else variable
            for name, variable in self.rewriter.needed.items()
            if name in used
        ]

    def _referred(self, where: str, text: str) -> str:
        if found := _REFERENCE.fullmatch(text):
            return self.variable(found[1] or found[2])
        if text.startswith(_PREFIX):
            raise Refusal(f"{where}: what follows {_PREFIX} is not the name of a variable")
        return ""


def with_braces(value: Any) -> Any:
    """The same settings, with each reference written as a client's file would have it."""
    if isinstance(value, dict):
        return {name: with_braces(item) for name, item in value.items()}
    if isinstance(value, list):
        return [with_braces(item) for item in value]
    found = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return f"${{{found[1] or found[2]}}}" if found else value


def with_stand_ins(value: Any, name: str = "") -> Any:
    """For checking settings whose variables need not be set yet."""
    if isinstance(value, dict):
        return {name: with_stand_ins(item, name) for name, item in value.items()}
    if not isinstance(value, str):
        return value
    value = re.sub(r"^\$\{[^}]*\}", "https://unset.invalid", value) if name.endswith("url") else value
    return re.sub(r"\$\{[^}]*\}", "unset", value)
