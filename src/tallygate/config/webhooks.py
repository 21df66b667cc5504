"""Settings for an address that the gateway notifies."""

import base64
from typing import Annotated

from pydantic import AfterValidator, Field

from tallygate.config.fields import Section, Url, mistake


def _strong_enough(value: str) -> str:
    if is_signing_key(value):
        return value
    raise mistake("this is not a signing key", hint="make one: echo whsec_$(openssl rand -base64 32)")


SigningKey = Annotated[str, AfterValidator(_strong_enough)]


class Webhook(Section):
    """An address that gets a POST, signed as Standard Webhooks describes."""

    webhook: Url = Field(repr=False)
    """The address."""
    secret: SigningKey = Field(repr=False)
    """The signing key: `whsec_` and 24 or more random bytes in base64."""


def is_signing_key(secret: str) -> bool:
    try:
        return len(signing_key(secret)) >= 24
    except ValueError:
        return False


def signing_key(secret: str) -> bytes:
    return base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
