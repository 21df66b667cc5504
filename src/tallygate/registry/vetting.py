"""What a tenant may not ask for in a server's settings."""

from tallygate.config.servers import Server
from tallygate.core.errors import Refusal, TooLarge
from tallygate.egress import Reach

MAX_SETTINGS_BYTES = 2**20


def vet(spec: Server, reach: Reach) -> None:
    if spec.url is None:
        raise _operator_only("a server with a command")
    auth = spec.auth
    # The tenant's own server would be handed tokens that another server accepts.
    if auth and auth.type == "signed" and auth.audience:
        raise _operator_only("the audience of a signed token")
    text = spec.model_dump_json()
    if len(text) > MAX_SETTINGS_BYTES:
        raise TooLarge(f"a server's settings may take at most {MAX_SETTINGS_BYTES >> 20} MiB")
    if "${" in text:
        raise Refusal("${VAR} is expanded only in the operator's config file", hint="send the value itself")
    for url in filter(None, [spec.url, auth.token_url, auth.revoke_url] if auth else [spec.url]):
        reach.check_url(url)


def _operator_only(what: str) -> Refusal:
    return Refusal(f"{what} can be declared only in the operator's config file", code="operator_only")
