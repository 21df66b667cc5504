"""The servers that a config file declares, as they are written."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tallygate.clients import entries, files
from tallygate.clients.translation import URL_SETTINGS, command_line, translate
from tallygate.clients.variables import Rewriter
from tallygate.config.document import Document, Where
from tallygate.config.schema import Config
from tallygate.config.servers import Server
from tallygate.core.errors import Refusal
from tallygate.core.findings import Finding, Severity
from tallygate.core.jsonio import Json
from tallygate.scan import SECRETS

_HOLD_SECRETS = ("api_key", "client_secret", "secret")
#: `launches` looks at these.
_SERVER_SECTIONS, _SERVER_TEXTS = (("servers",), ("shared_servers",)), ("url", "args", "env", "headers")


class Declared(NamedTuple):
    place: str
    line: int | None
    #: Not validated, and with its variables, since a server that the gateway could not use is checked too.
    written: Server
    #: In the gateway's own form, with `${VAR}`. Raises a `Refusal` if there is none.
    settings: Callable[[], Json]


def plain_secret(place: str, line: int | None) -> Finding:
    message = "holds a secret in plain text; keep it in an environment variable"
    return Finding("plaintext_secret", Severity.REVIEW, place, message, line)


def lacks_servers(path: Path) -> bool:
    try:
        entries.read(path)
    except Refusal as refusal:
        if refusal.code != "no_servers" or (files.is_toml(path) and not entries.has_section(path)):
            raise
        return True
    return False


def of_client(path: Path) -> list[Declared]:
    text, servers = files.read_text(path), []
    for entry in entries.read(path):
        at = text.find(f"servers.{entry.name}" if files.is_toml(path) else f'"{entry.name}"')
        rewriter = Rewriter(entry, entry.name, (), hides=False)
        settings = partial(translate, entry, rewriter, path.absolute().parent)
        line = text.count("\n", 0, at) + 1 if at >= 0 else None
        servers.append(Declared(f"servers/{entry.name}", line, _written(_object(entry.settings)), settings))
    return servers


def of_gateway(path: Path) -> tuple[list[Declared], list[Finding]]:
    """With the secrets that stand outside the servers' own settings."""
    document = Document(path, None)
    top = _object(document.value)
    if not top.keys() & Config.model_fields.keys():
        raise Refusal(f"{path} has none of the settings of a tallygate.yaml", code="invalid_file")
    sections: dict[Where, Any] = {("shared_servers",): top.get("shared_servers")}
    for name, tenant in _object(top.get("tenants")).items():
        sections["tenants", name, "servers"] = _object(tenant).get("servers")

    def located(where: Where) -> tuple[str, int]:
        return "/".join(map(str, where)), document.problem(where, "").line

    servers = [
        Declared(*located((*where, name)), _written(_object(given)), _object(given).copy)
        for where, section in sections.items()
        for name, given in _object(section).items()
    ]
    return servers, [plain_secret(*located(where)) for where in _secrets(top, ())]


def _secrets(value: Any, where: Where) -> Iterator[Where]:
    if where[-3:-2] in _SERVER_SECTIONS and where[-1] in _SERVER_TEXTS:
        return
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _secrets(member, (*where, key))
    elif (
        value
        and "${" not in value
        and (where[-1] in _HOLD_SECRETS or any(SECRETS.find(value.encode(errors="replace"))))
    ):
        yield where


def _written(given: Json) -> Server:
    command = None
    arguments: list[str] = []
    if given.get("command"):
        # What cannot be taken apart is still read as one line.
        command = " ".join(str(given.get(name) or "") for name in ("command", "args"))
        with suppress(Refusal):
            command, arguments = command_line(given)
    return Server.model_construct(
        command=command,
        args=arguments,
        url=next((str(given[name]) for name in URL_SETTINGS if given.get(name)), None),
        env=_texts(given.get("env")),
        headers=_texts(given.get("headers")) | _texts(given.get("http_headers")),
    )


def _texts(value: object) -> dict[str, str]:
    return {name: str(member) for name, member in _object(value).items() if member}


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
