"""Reads `model_list`. Entries with the same name are the deployments of one route."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from tallygate.clients.litellm import prices, providers
from tallygate.clients.litellm.blocks import Block
from tallygate.clients.litellm.environment import Environment
from tallygate.clients.litellm.providers import Target
from tallygate.config.models import can_be_ignored
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.models.bundled import DEFAULT_OUTPUT_LIMIT

_MODES = ("", "chat", "responses", "embedding")
#: LiteLLM shares calls out by the first of these that the first deployment has.
SHARES = ("weight", "rpm", "tpm")
#: Settings for all deployments that LiteLLM keeps under `litellm_settings`.
_GLOBAL = {"vertex_ai": ("vertex_project", "vertex_location"), "azure": ("enable_azure_ad_token_refresh",)}


@dataclass(frozen=True)
class Deployed:
    where: str
    name: str
    target: Target
    #: Its settings in the route, but for the provider and the weight.
    backend: Json
    shares: dict[str, Decimal | None]
    order: Decimal | None
    timeout: Decimal | None
    groups: list[str]
    ignored: list[str]
    notes: list[str]


def read(config: Block, env: Environment, folder: Path) -> Iterator[Deployed]:
    credentials = dict(_credentials(config))
    for index, values in enumerate(config.items("model_list")):
        name = values.get("model_name") if isinstance(values, dict) else None
        where = f"model_list[{index}]" + (f" {quoted(name)}" if isinstance(name, str) else "")
        try:
            entry = config.part(where, values)
            _inherit(entry.block("litellm_params"), credentials, config.block("litellm_settings"))
            deployed = _deployed(entry, env, folder)
        except Refusal as refusal:
            config.leave(where, refusal)
        else:
            entry.close()
            yield deployed


def _credentials(config: Block) -> Iterator[tuple[str, Json]]:
    for index, given in enumerate(config.items("credential_list")):
        if isinstance(given, dict) and isinstance(values := given.get("credential_values"), dict):
            yield str(given.get("credential_name")), values
        else:
            config.leave(f"credential_list[{index}]", "it has no credential_values")


def _inherit(params: Block, credentials: dict[str, Json], shared: Block) -> None:
    if name := params.text("litellm_credential_name"):
        if name not in credentials:
            raise Refusal(f"credential_list has no {quoted(name)}")
        params.default_to(credentials[name])
    kind = params.text("model").partition("/")[0]
    inherited = {name: shared.take(name) for name in _GLOBAL.get(kind, ())}
    params.default_to(inherited)
    params.ignore(inherited)


def _deployed(entry: Block, env: Environment, folder: Path) -> Deployed:
    name, params, info = entry.text("model_name"), entry.block("litellm_params"), entry.block("model_info")
    if not (name and name.isprintable()) or "${" in name or name.startswith("os.environ/"):
        raise Refusal("it needs a model_name that is written out")
    if (mode := info.text("mode")) not in _MODES:
        raise Refusal(f"the gateway serves chat, responses and embeddings, and not {quoted(mode)}")
    if info.has("team_id"):
        raise Refusal("it is one team's own, and a route would be open to every tenant that lists no models")
    target = providers.target(params, env, folder)
    base = (info.text("base_model") or params.text("base_model")).removeprefix(f"{target.kind}/")
    profile = params.text("model_id") if target.kind == "bedrock" else ""
    ceiling = info.number("max_output_tokens", "max_tokens")
    limit = params.number("max_tokens", "max_completion_tokens") or min(ceiling or 0, DEFAULT_OUTPUT_LIMIT)
    backend = {
        "model": profile or target.model,
        "base_model": base or (profile and target.model),
        "max_output_tokens": 0 if mode == "embedding" else int(limit),
        "context_window": int(info.number("max_input_tokens") or 0),
        **prices.stated(params, info),
    }
    backend, note = prices.completed(name, target, {key: value for key, value in backend.items() if value})
    notes = [note] if note else []
    if target.kind in ("bedrock", "vertex_ai") and "*" in target.model:
        notes.append(f"only Claude is supported on {target.kind}")
    if target.kind == "openai" and "api_key" not in target.provider:
        notes.append("it has an address and no api_key, so no key is sent, and not OPENAI_API_KEY")
    shares = {share: params.number(share) or entry.number(share) for share in SHARES}
    for share in filter(shares.get, SHARES[1:]):
        params.leave(share, "it can set a deployment's weight, but it is not enforced as a limit")
    order, timeout = params.number("order"), params.number("timeout")
    groups, ignored = info.names("access_groups"), _ignored(params, target)
    return Deployed(entry.where, name, target, backend, shares, order, timeout, groups, ignored, notes)


def _ignored(params: Block, target: Target) -> list[str]:
    """Only a translated request can lose a field."""
    if providers.speaks(target.provider) != "anthropic":
        return []
    names = params.names("additional_drop_params")
    if not all(map(can_be_ignored, names)):
        params.leave("additional_drop_params", "only its top-level fields become ignore_fields")
    return list(filter(can_be_ignored, names))
