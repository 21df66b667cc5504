"""Turns one client's entry into the gateway's settings for that server."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tallygate.clients.entries import Entry
from tallygate.clients.variables import Rewriter
from tallygate.config.servers import Server
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json

_TYPES = ("stdio", "local", "http", "streamablehttp", "remote")
URL_SETTINGS = ("url", "serverUrl", "httpUrl")
_READ = {"type", "transport", "enabled", "disabled", "tool_timeout_sec"}
_READ_FOR_STDIO = {*_READ, "command", "args", "env", "env_vars", "cwd"}
_READ_FOR_HTTP = {
    *_READ,
    *URL_SETTINGS,
    "headers",
    "http_headers",
    "env_http_headers",
    "bearer_token_env_var",
}
#: These mean nothing outside the client's own window.
_COSMETIC = {"description", "gallery", "version", "name", "icon"}
_ADVICE = {
    "envFile": "copy the variables that it needs into 'env'",
    "headersHelper": "set 'headers' or 'auth'",
    **dict.fromkeys(("auth", "oauth", "scopes"), "set 'auth'"),
    **dict.fromkeys(("enabled_tools", "disabled_tools", "disabledTools"), "use `server approve --tool`"),
}
_TILDE = re.compile(r"^(--[\w-]+=)?~(?=/|$)")
_LOGIN = re.compile(r"(?<=://)[^/?#]*@")


def translate(entry: Entry, rewriter: Rewriter, config_folder: Path) -> Json:
    """Raises a refusal, which says why, for an entry that cannot be carried over."""
    given = entry.settings
    _refuse_unusable(entry)
    over_http = any(given.get(name) for name in URL_SETTINGS) and not given.get("command")
    settings = _http(given, rewriter) if over_http else _stdio(entry, rewriter, config_folder)
    settings["timeout"] = given.get("tool_timeout_sec")
    for name in given.keys() - (_READ_FOR_HTTP if over_http else _READ_FOR_STDIO) - _COSMETIC:
        if given[name]:
            advice = f": {_ADVICE[name]}" if name in _ADVICE else ""
            rewriter.notes.append(f"{quoted(name)} was not carried over{advice}")
    settings = {name: value for name, value in settings.items() if value}
    _check(settings)
    return settings


def _refuse_unusable(entry: Entry) -> None:
    given = entry.settings
    if not isinstance(given, dict):
        raise Refusal("it is not an object with a command or a URL")
    if entry.disabled or given.get("disabled") is True or given.get("enabled") is False:
        raise Refusal("it is switched off")
    kind = str(given.get("type") or given.get("transport") or "stdio")
    if re.sub("[-_]", "", kind.lower()) not in _TYPES:
        raise Refusal(
            f"the transport {quoted(kind, 16)} is not supported",
            hint="use its Streamable HTTP endpoint, which is often at /mcp",
        )
    if entry.name == "tallygate" or "TALLYGATE_KEY" in json.dumps(given, default=str):
        raise Refusal("it is the gateway itself")


def _stdio(entry: Entry, rewriter: Rewriter, config_folder: Path) -> Json:
    given = entry.settings
    command, arguments = command_line(given)
    own = _texts(given, "env")
    env = {name: rewriter.value("env", name, value) for name, value in own.items()}
    for passed in _list(given, "env_vars"):
        name = _text(passed.get("name") if isinstance(passed, dict) else passed, "env_vars")
        env.setdefault(name, rewriter.reference(name, "the client's environment"))
    cwd = rewriter.text("cwd", _text(given.get("cwd") or "", "cwd"))
    if entry.project and not cwd.startswith(("$", "~")):
        cwd = "" if entry.project / cwd == config_folder else str(entry.project / cwd)
    arguments = rewriter.arguments(arguments, {name for name in own if f"${{{name}" not in own[name]})
    return {
        "command": _at_home(rewriter.text("command", command)),
        "args": [_at_home(argument) for argument in arguments],
        "env": {name: _at_home(value) for name, value in env.items()},
        "cwd": cwd,
    }


def _at_home(text: str) -> str:
    """The gateway starts a server with no shell, so nothing else would expand `~`."""
    return _TILDE.sub(lambda found: f"{found[1] or ''}{Path.home()}", text)


def command_line(given: Json) -> tuple[str, list[str]]:
    command = given.get("command")
    if not isinstance(command, str) or not command.strip():
        raise Refusal("it has neither a command nor a URL")
    arguments = [_text(argument, "args") for argument in _list(given, "args")]
    # Cursor takes a whole command line here. A path with spaces in it starts with a folder instead.
    if not re.match(r"[\w.-]+ ", command):
        return command.strip(), arguments
    try:
        program, *rest = shlex.split(command)
    except ValueError:
        raise Refusal("its command has a quote that is not closed") from None
    return program, rest + arguments


def _http(given: Json, rewriter: Rewriter) -> Json:
    url = _text(next(filter(None, map(given.get, URL_SETTINGS))), "url").strip()
    literal = _texts(given, "headers") | _texts(given, "http_headers")
    headers = {name: rewriter.value("headers", name, value) for name, value in literal.items()}
    for name, variable in _texts(given, "env_http_headers").items():
        headers[name] = rewriter.reference(variable, "the client's environment")
    if variable := _text(given.get("bearer_token_env_var") or "", "bearer_token_env_var"):
        headers["Authorization"] = "Bearer " + rewriter.reference(variable, "the client's environment")
    if login := _LOGIN.search(url):
        source = "USER:PASSWORD from the url, in base64"
        headers["Authorization"] = "Basic " + rewriter.new_variable("login", login[0], source)
    if url.rstrip("/").endswith("/sse"):
        rewriter.notes.append("its URL looks like the SSE transport; the gateway needs Streamable HTTP")
    return {"url": rewriter.text("url", _LOGIN.sub("", url, count=1)), "headers": headers}


def _check(settings: Json) -> None:
    """With stand-ins for the variables, which need not be set yet."""
    trial = dict(settings)
    if "url" in trial:
        trial["url"] = re.sub(r"\$\{[^}]*\}", "1", re.sub(r"^\$\{[^}]*\}", "http://host", trial["url"]))
    try:
        Server.model_validate(trial)
    except ValidationError as error:
        first = error.errors()[0]
        raise Refusal(f"{'.'.join(map(str, first['loc'][:2]))}: {first['msg']}") from None


def _texts(given: Json, setting: str) -> dict[str, str]:
    values = given.get(setting) or {}
    if not isinstance(values, dict):
        raise Refusal(f"its {setting!r} is not an object")
    return {name: _text(value, setting) for name, value in values.items() if value is not None}


def _list(given: Json, setting: str) -> list[Any]:
    values = given.get(setting) or []
    if not isinstance(values, list):
        raise Refusal(f"its {setting!r} is not a list")
    return values


def _text(value: object, setting: str) -> str:
    if not isinstance(value, str | int | float):
        raise Refusal(f"its {setting!r} holds something that is not text")
    return value if isinstance(value, str) else json.dumps(value)
