"""Something that a browser carries for the gateway for a short while, and can neither read nor change."""

import base64
from typing import TypeVar

import msgspec
from cryptography.fernet import Fernet, InvalidToken

from tallygate.core import jsonio
from tallygate.core.errors import Unauthenticated
from tallygate.store import Secrets

T = TypeVar("T")

TICKET_SECONDS = 30 * 60


def issue(secrets: Secrets, content: object) -> str:
    return _cipher(secrets, type(content)).encrypt(jsonio.encode(content)).decode()


def redeem(secrets: Secrets, ticket: str, kind: type[T]) -> T:
    try:
        content = _cipher(secrets, kind).decrypt(ticket.encode(), TICKET_SECONDS)
    except InvalidToken:
        raise out_of_date() from None
    return msgspec.json.decode(content, type=kind)


def out_of_date() -> Unauthenticated:
    return Unauthenticated("this page is out of date", code="invalid_ticket", hint="sign in again")


def _cipher(secrets: Secrets, kind: type) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(secrets.key(f"console tickets/{kind.__name__}")))
