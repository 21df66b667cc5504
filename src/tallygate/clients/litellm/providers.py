"""Works out the provider, and its name for the model, from one deployment's `litellm_params`."""

import re
from pathlib import Path
from typing import NamedTuple

from tallygate.clients.litellm.blocks import Block
from tallygate.clients.litellm.environment import Environment
from tallygate.clients.litellm.reasons import THROUGH_LITELLM
from tallygate.config.providers import Provider
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json

#: Services that speak OpenAI's API: their address, and the variable in which LiteLLM looks for their key.
_COMPATIBLE = {
    "cerebras": ("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    "deepinfra": ("https://api.deepinfra.com/v1/openai", "DEEPINFRA_API_KEY"),
    "deepseek": ("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "mistral": ("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "moonshot": ("https://api.moonshot.ai/v1", "MOONSHOT_API_KEY"),
    "nvidia_nim": ("https://integrate.api.nvidia.com/v1", "NVIDIA_NIM_API_KEY"),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "sambanova": ("https://api.sambanova.ai/v1", "SAMBANOVA_API_KEY"),
    "together_ai": ("https://api.together.xyz/v1", "TOGETHERAI_API_KEY"),
    "xai": ("https://api.x.ai/v1", "XAI_API_KEY"),
}
_OLLAMA = ("ollama", "ollama_chat")
SELF_HOSTED = (*_OLLAMA, "hosted_vllm", "llamafile", "lm_studio")
#: These have no address but the one that the file gives.
_ELSEWHERE = (*SELF_HOSTED, "openai_like", "custom_openai", "litellm_proxy")
_OPENAIS_OWN = re.compile(r"(ft:)?(gpt-|chatgpt-|o\d|text-embedding-)")
_MAY_BE_CLAUDE = re.compile(r"((converse|invoke)/)?([^/]*(claude|\*)|arn:.*(inference-profile|provisioned))")
_DEPLOYMENT = re.compile(r"/openai/deployments/([^/?]+).*")
_ENDPOINT = re.compile(r"/(chat/completions|responses|embeddings|v1/messages)/?$")


class Target(NamedTuple):
    #: What LiteLLM calls the provider.
    kind: str
    provider: Json
    model: str


def target(params: Block, env: Environment, folder: Path) -> Target:
    """Raises a refusal, which says why, if the gateway cannot call it."""
    kind, model = _split(params)
    if kind in ("bedrock", "vertex_ai") and not _MAY_BE_CLAUDE.match(model):
        raise Refusal(f"only Claude is supported on {kind}", hint=THROUGH_LITELLM)
    settings: Json = {"base_url": _ENDPOINT.sub("", env.plain(params, "api_base", "base_url")).rstrip("/")}
    settings["api_key"] = env.secret(params, f"{kind}_api_key", "api_key")
    if kind == "azure":
        if found := _DEPLOYMENT.search(settings["base_url"]):
            model, settings["base_url"] = found[1], settings["base_url"][: found.start()]
        model = re.sub(r"^(o_series|gpt5_series|responses)/", "", model)
        settings |= _azure(params, env, settings)
    elif kind == "bedrock":
        model = re.sub(r"^(converse|invoke)/", "", model)
        settings |= _bedrock(params, env)
    elif kind == "vertex_ai":
        settings |= _vertex(params, env, folder)
    elif kind in ("openai", "anthropic", "gemini"):
        model = model.removeprefix("responses/")
        settings |= _vendor(kind, env, settings)
    else:
        settings |= _compatible(kind, env, settings)
    headers = env.headers(params.block("extra_headers")) | env.headers(params.block("headers"))
    if organization := env.plain(params, "organization"):
        headers["OpenAI-Organization"] = organization
    settings |= {"headers": headers, "region": settings.get("region") or env.plain(params, "region_name")}
    kept = {name: value for name, value in settings.items() if value or name == "entra"}
    return Target(kind, {"api": kept.pop("api"), **kept}, model)


def speaks(provider: Json) -> str:
    return Provider.model_construct(api=provider["api"]).speaks


def _split(params: Block) -> tuple[str, str]:
    model = params.text("model")
    if not model or model.startswith("os.environ/") or "${" in model:
        raise Refusal("its provider cannot be told", hint="write litellm_params.model out, as PROVIDER/MODEL")
    if kind := params.text("custom_llm_provider"):
        return kind, model.removeprefix(f"{kind}/")
    kind, slash, rest = model.partition("/")
    if slash:
        return kind, rest
    if _OPENAIS_OWN.match(model):
        return "openai", model
    if model.startswith("claude-") and "@" not in model:
        return "anthropic", model
    if re.match(r"(\w+\.)?anthropic\.", model):
        return "bedrock", model
    raise Refusal(f"{quoted(model)} does not name one provider", hint="write it as PROVIDER/MODEL")


def _vendor(kind: str, env: Environment, given: Json) -> Json:
    """The vendor's key goes to an address in the file only if the file says so."""
    name = kind.upper()
    base = given["base_url"] or env.ambient(f"{name}_BASE_URL", f"{name}_API_BASE")
    own = "" if given["base_url"] and kind == "openai" else f"{name}_API_KEY"
    if kind == "gemini" and base:
        if not base.endswith(("/v1beta", "/openai")):
            hint = "write out the address of its OpenAI-compatible API, which ends in /openai"
            raise Refusal("its api_base is for Gemini's own API, which the gateway does not call", hint=hint)
        base = base.removesuffix("/openai") + "/openai"
    return {"api": kind, "base_url": base, "api_key": given["api_key"] or (own and env.variable(own))}


def _compatible(kind: str, env: Environment, given: Json) -> Json:
    if kind in _COMPATIBLE:
        base, variable = _COMPATIBLE[kind]
        key = given["api_key"] or env.variable(variable)
        return {"api": "openai", "base_url": given["base_url"] or base, "api_key": key}
    if kind not in _ELSEWHERE:
        raise Refusal(f"the provider {quoted(kind)} is not supported", hint=THROUGH_LITELLM)
    name = kind.removesuffix("_chat").upper()
    if kind in _OLLAMA:
        base = given["base_url"] or env.ambient("OLLAMA_API_BASE") or "http://localhost:11434"
        base = base.removesuffix("/v1") + "/v1"
    else:
        base = given["base_url"] or env.variable(f"{name}_API_BASE")
    return {"api": "openai", "base_url": base, "api_key": given["api_key"] or env.ambient(f"{name}_API_KEY")}


def _azure(params: Block, env: Environment, given: Json) -> Json:
    version = env.plain(params, "api_version") or env.ambient("AZURE_API_VERSION")
    settings: Json = {
        "api": "azure",
        "base_url": given["base_url"] or env.variable("AZURE_API_BASE"),
        "api_version": None if version in ("v1", "preview", "latest") else version,
    }
    if given["api_key"]:
        return settings
    if params.has("azure_ad_token") or params.has("azure_username"):
        raise Refusal("it signs in with a token or a password", hint="use a key, or an Entra ID application")
    entra = {name: _id(params, env, name) for name in ("tenant_id", "client_id")}
    entra["client_secret"] = env.secret(params, "azure_client_secret", "client_secret")
    entra["scope"] = env.plain(params, "azure_scope")
    if any(entra.values()) or params.take("enable_azure_ad_token_refresh"):
        return settings | {"entra": {name: value for name, value in entra.items() if value}}
    return settings | {"api_key": env.variable("AZURE_API_KEY")}


def _id(params: Block, env: Environment, name: str) -> str:
    """A UUID looks random enough to be taken for a secret."""
    text = params.text(name)
    return text if re.fullmatch(r"[0-9a-fA-F-]{36}", text) else env.plain(params, name)


def _bedrock(params: Block, env: Environment) -> Json:
    if params.has("aws_role_name") or params.has("aws_web_identity_token"):
        raise Refusal("it assumes a role", hint="name an AWS profile that does so in aws_profile_name")
    keys = ("access_key_id", "secret_access_key", "session_token")
    aws = {name: env.secret(params, f"aws_{name}", f"aws_{name}") for name in keys}
    aws["profile"] = env.plain(params, "aws_profile_name")
    region = env.plain(params, "aws_region_name") or env.ambient("AWS_REGION_NAME", "AWS_REGION")
    endpoint = env.plain(params, "aws_bedrock_runtime_endpoint")
    return {
        "api": "bedrock",
        "region": region or env.variable("AWS_REGION_NAME"),
        "aws": {name: value for name, value in aws.items() if value},
        **({"base_url": endpoint} if endpoint else {}),
    }


def _vertex(params: Block, env: Environment, folder: Path) -> Json:
    project = env.plain(params, "vertex_project", "vertex_ai_project")
    google = {"project": project or env.variable("VERTEXAI_PROJECT")}
    names = ("vertex_credentials", "vertex_ai_credentials")
    if isinstance(given := params.take(*names), str) and re.fullmatch(r"[\w./ -]+\.json", given):
        google["credentials"] = str(folder / given)
    elif given:
        google["credentials"] = env.secret(params, "vertex_credentials", *names)
    region = env.plain(params, "vertex_location", "vertex_ai_location")
    return {"api": "vertex", "region": region or env.variable("VERTEXAI_LOCATION"), "google": google}
