"""The tools that agents get. They keep Playwright's names, and the arguments that name no file."""

from tallygate.config.browser import Browser
from tallygate.core.jsonio import Json

MAX_TEXT_CHARACTERS = 100_000
MAX_UPLOAD_CHARACTERS = 1_000_000
MAX_ITEMS = 100
MAX_WAIT_SECONDS = 30

_TEXT = {"type": "string", "maxLength": MAX_TEXT_CHARACTERS}
_FLAG = {"type": "boolean"}
_ON: Json = {
    "target": _TEXT | {"description": "The element's ref in the latest snapshot, such as e12."},
    "element": _TEXT | {"description": "What you take it to be."},
}


def _object(required: str, properties: Json) -> Json:
    members = {"properties": properties, "required": required.split()}
    return {"type": "object", **members, "additionalProperties": False}


def _list(items: Json) -> Json:
    return {"type": "array", "items": items, "minItems": 1, "maxItems": MAX_ITEMS}


def _tool(name: str, description: str, required: str = "", /, **properties: Json) -> Json:
    return {"name": name, "description": description, "inputSchema": _object(required, properties)}


_FIELD: Json = {
    "target": _ON["target"],
    "name": _TEXT,
    "type": {"enum": ["textbox", "checkbox", "radio", "combobox", "slider"]},
    "value": _TEXT | {"description": "For a checkbox, true or false. For a combobox, the option's text."},
}
_ALWAYS = (
    _tool("browser_navigate", "Open a URL, and get a snapshot of the page.", "url", url=_TEXT),
    _tool("browser_navigate_back", "Go back one page."),
    _tool("browser_snapshot", "Get the page's text and elements, each with its ref."),
    _tool("browser_take_screenshot", "Get a picture of the page.", fullPage=_FLAG),
    _tool("browser_click", "Click an element. A click that may act waits for a person.", "target", **_ON),
    _tool(
        "browser_type",
        "Replace the text in a field. With submit, press Enter afterwards.",
        "target text",
        **_ON,
        text=_TEXT,
        submit=_FLAG,
    ),
    _tool(
        "browser_fill_form",
        "Fill in several fields at once.",
        "fields",
        fields=_list(_object("target name type value", _FIELD)),
    ),
    _tool(
        "browser_select_option", "Choose in a drop-down list.", "target values", **_ON, values=_list(_TEXT)
    ),
    _tool("browser_press_key", "Press a key, such as Enter or PageDown.", "key", key=_TEXT),
    _tool("browser_handle_dialog", "Answer the open dialog.", "accept", accept=_FLAG, promptText=_TEXT),
    _tool(
        "browser_wait_for",
        "Wait for some seconds, or for text to come or go.",
        time={"type": "number", "minimum": 0, "maximum": MAX_WAIT_SECONDS},
        text=_TEXT,
        textGone=_TEXT,
    ),
    _tool(
        "browser_tabs",
        "List the tabs, or select or close one.",
        "action",
        action={"enum": ["list", "select", "close"]},
        index={"type": "integer", "minimum": 0},
    ),
    _tool("browser_close", "Close the browser, and forget its cookies."),
)
_UPLOAD = _tool(
    "browser_file_upload",
    "Give text files, by name, to the open file chooser. With none, cancel it.",
    files={
        "type": "object",
        "propertyNames": {"pattern": "^[A-Za-z0-9_][A-Za-z0-9_ .-]{0,99}$"},
        "additionalProperties": {"type": "string", "maxLength": MAX_UPLOAD_CHARACTERS},
        "maxProperties": MAX_ITEMS,
    },
)
_DOWNLOADS = _tool("browser_downloads", "Get the files that were downloaded since you last asked.")
_EVALUATE = _tool(
    "browser_evaluate", "Run a function in the page, like () => document.title.", "function", function=_TEXT
)


def offered(rules: Browser) -> list[Json]:
    optional = ((_UPLOAD, rules.uploads), (_DOWNLOADS, rules.downloads), (_EVALUATE, rules.scripts))
    return [*_ALWAYS, *(definition for definition, wanted in optional if wanted)]
