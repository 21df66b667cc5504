"""Turns one of `mcp_servers` into the gateway's settings for it."""

from pathlib import Path

from tallygate.clients.entries import Entry
from tallygate.clients.litellm.blocks import Block
from tallygate.clients.litellm.environment import Environment, with_braces, with_stand_ins
from tallygate.clients.translation import translate
from tallygate.config.loader import checked
from tallygate.config.servers import Server
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json

#: For each `auth_type`, the header that carries `auth_value`, and what comes before it.
_HEADERS = {
    "api_key": ("X-API-Key", ""),
    "bearer_token": ("Authorization", "Bearer "),
    "basic": ("Authorization", "Basic "),
    "token": ("Authorization", "token "),
    "authorization": ("Authorization", ""),
}


def settings_of(name: str, given: Block, env: Environment, folder: Path) -> Json:
    """Raises a refusal, which says why, for a server that cannot be carried over."""
    if given.has("spec_path"):
        raise Refusal("the gateway does not make tools of an OpenAPI document")
    plain = {setting: given.take(setting) for setting in ("transport", "url", "command", "args", "env")}
    entry = Entry(name, with_braces(plain | {"headers": given.take("static_headers")}), None, {})
    settings = translate(entry, env.rewriter, folder)
    kind = given.text("auth_type")
    if kind in _HEADERS:
        if not (value := env.secret(given, f"{name}_auth_value", "auth_value", "authentication_token")):
            raise Refusal("it has no auth_value, and a caller's own credential is never passed on")
        if kind == "basic":
            env.rewriter.notes.append(f"{value} must hold USER:PASSWORD in base64")
        header, scheme = _HEADERS[kind]
        settings["headers"] = settings.get("headers", {}) | {header: scheme + value}
    elif kind == "oauth2":
        settings["auth"] = _oauth(name, given, env)
    elif kind not in ("", "none"):
        raise Refusal(f"the auth_type {quoted(kind)} is not supported", hint="see docs/credentials.md")
    given.ignore(["description", "mcp_info"])
    checked(Server, with_stand_ins(settings))
    return settings


def _oauth(name: str, given: Block, env: Environment) -> Json:
    if not (given.has("token_url") and given.has("client_id")):
        raise Refusal("the gateway does not discover OAuth settings", hint="add token_url and client_id")
    page = env.plain(given, "authorization_url")
    auth = {
        "type": "oauth" if page else "client_credentials",
        "authorize_url": page,
        "token_url": env.plain(given, "token_url"),
        "client_id": env.plain(given, "client_id"),
        "client_secret": env.secret(given, f"{name}_client_secret", "client_secret"),
        "client_auth": "post",
        "scopes": given.names("scopes"),
    }
    return {setting: value for setting, value in auth.items() if value}
