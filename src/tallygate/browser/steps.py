"""Weighs a call against the page that the gateway saw. What the model says of an element is never read."""

import re
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import unquote

from yarl import URL

from tallygate.browser.page import FIELDS, Element, Page
from tallygate.config.browser import Browser
from tallygate.config.contracts import Contract
from tallygate.core.errors import Forbidden, Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.sandbox.domains import Domains

#: `look` reads, `open` asks for a URL, `fill` changes a field, and `act` may do anything that a user can.
Kind = Literal["look", "open", "fill", "act"]

MAX_SHOWN_CHARACTERS = 200

_LOOKS = frozenset(
    f"browser_{name}"
    for name in ("snapshot", "take_screenshot", "wait_for", "tabs", "navigate_back", "downloads", "close")
)
_SCROLLING = ("PageUp", "PageDown")
#: Some sites act on a plain link.
_ACTS = re.compile(
    r"(?<![a-z])(delete|remove|destroy|erase|cancel|unsubscribe|subscribe|deactivate|disable|revoke|reset|buy"
    r"|purchase|pay|checkout|transfer|withdraw|donate|send|submit|confirm|approve|accept|authori[sz]e|grant"
    r"|publish|merge|(log|sign)[ _-]?(out|off))(?![a-z])"
    r"|删除|注销|退出|取消|购买|支付|付款|转账|提交|确认|发送"
)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class Step:
    kind: Kind
    #: What Playwright is asked.
    tool: str
    arguments: Json
    #: For a person: what it does, and the state of the page that it does it to.
    title: str = ""
    context: tuple[str, ...] = ()


def weigh(rules: Browser, page: Page, tool: str, given: Json) -> Step:
    """`given` need not fit the tool's schema yet."""
    arguments = {name: value for name, value in given.items() if name != "element"}
    if tool in _LOOKS or (tool == "browser_press_key" and given.get("key") in _SCROLLING):
        return Step("look", tool, arguments)
    if tool == "browser_navigate":
        url = str(given.get("url", ""))
        if not isinstance(given.get("url"), str) or not _may_act(_permitted(rules, url).path_qs):
            return Step("open", tool, arguments)
        return Step("act", tool, arguments, f"Open {_shown(url)}, which may do what it says")
    element = page.elements.get(str(given.get("target")))
    if tool == "browser_click" and element and _is_plain_link(page, element):
        # Opened and not clicked, so that no handler of the page can make something else of it.
        return Step("open", "browser_navigate", {"url": element.url})
    kind, what = _deed(rules, page, tool, given, element)
    state = [f"{_named(one)} holds {one.value!r}" for one in page.fields if one.value and kind == "act"]
    return Step(kind, tool, arguments, f"{what} on {_shown(page.url)}", (page.url, page.modal, *state))


def contract(rules: Browser, step: Step) -> Contract:
    terms: dict[Kind, Json] = {
        "look": {"effect": "read", "outbound": False},
        "open": {"effect": "read", "outbound": True, "targets": {"url": "url"}},
        "fill": {"effect": "write", "approval": "never" if rules.free_typing else "auto"},
        "act": {"effect": "irreversible", "approval": rules.approval},
    }
    # In a title, braces stand for an argument.
    title = step.title.replace("{", "(").replace("}", ")") or None
    return Contract.model_validate(terms[step.kind] | {"clearance": rules.clearance, "title": title})


def _deed(rules: Browser, page: Page, tool: str, given: Json, element: Element | None) -> tuple[Kind, str]:
    match tool:
        case "browser_click":
            return "act", f"Click {_named(element)}"
        case "browser_type" if given.get("submit"):
            return "act", f"Type into {_named(element)} and submit"
        case "browser_type" | "browser_select_option":
            return _filling([element])
        case "browser_fill_form":
            return _filling([page.elements.get(target) for target in _targets(given.get("fields"))])
        case "browser_press_key":
            return "act", f"Press {_shown(str(given.get('key')))}"
        case "browser_handle_dialog":
            return "act" if given.get("accept") else "look", "Accept the dialog"
        case "browser_file_upload":
            names = _uploads(rules, given.get("files"))
            return "act" if names else "look", f"Upload {_shown(', '.join(names))}"
    return "act", "Run a script"


def _filling(elements: list[Element | None]) -> tuple[Kind, str]:
    """Playwright sets a checkbox by clicking it, and any button can call itself one."""
    typed = all(one and one.role in FIELDS - {"checkbox", "radio", "switch"} for one in elements)
    return "fill" if typed else "act", f"Fill in {', '.join(map(_named, elements))}"


def _targets(fields: Any) -> list[str]:
    listed = fields if isinstance(fields, list) else []
    return [str(field.get("target")) for field in listed if isinstance(field, dict)]


def _uploads(rules: Browser, files: Any) -> list[str]:
    names = list(files) if isinstance(files, dict) else []
    for name in names:
        if name.rpartition(".")[2].lower() not in rules.uploads:
            hint = f"its name must end in one of: {', '.join(rules.uploads)}"
            raise Forbidden(f"{quoted(name)} may not be uploaded", code="upload_type", hint=hint)
    return names


def _permitted(rules: Browser, text: str) -> URL:
    """The proxy is what enforces the domains. This spares a person a question, and tells the agent why."""
    url = _web_url(text)
    if url is None:
        raise Refusal("the browser opens only whole http and https URLs", code="invalid_arguments")
    Domains(rules.domains).rule_for(url.raw_host or "", url.port or 0)
    return url


def _web_url(text: str) -> URL | None:
    """Browsers take a backslash for a slash."""
    try:
        url = URL(text.replace("\\", "/"))
    except ValueError:
        return None
    return url if url.scheme in ("http", "https") and url.raw_host else None


def _is_plain_link(page: Page, element: Element) -> bool:
    """It leads to another page of the same site, and nothing in it says that it acts."""
    here, there = _web_url(page.url), _web_url(element.url or "")
    if element.role != "link" or here is None or there is None or here.origin() != there.origin():
        return False
    elsewhere = there.path_qs != here.path_qs or bool(there.fragment)
    return elsewhere and not _may_act(f"{element.name} {element.value} {there.path_qs}")


def _may_act(text: str) -> bool:
    return bool(_ACTS.search(_WORD_BREAK.sub(" ", unquote(text)).lower()))


def _named(element: Element | None) -> str:
    if element is None:
        return "an element that the gateway has not seen"
    label = element.name or ("" if element.role in FIELDS else element.value)
    return f"the {element.role} {_shown(label)}" + (f" to {_shown(element.url)}" if element.url else "")


def _shown(text: str) -> str:
    return quoted(text, MAX_SHOWN_CHARACTERS)
