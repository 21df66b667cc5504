"""Carries a credential from the sign-in to the answer, where it is checked again."""

import base64

import msgspec
from cryptography.fernet import Fernet, InvalidToken

from tallygate.core import jsonio
from tallygate.core.errors import Unauthenticated
from tallygate.store import Secrets

TICKET_SECONDS = 30 * 60


class SignIn(msgspec.Struct, frozen=True):
    approval: str
    credential: str
    user: str

    @property
    def headers(self) -> dict[bytes, bytes]:
        bearer = f"Bearer {self.credential}"
        return {b"authorization": bearer.encode(), b"x-tallygate-user": self.user.encode()}


class Tickets:
    def __init__(self, secrets: Secrets) -> None:
        self._cipher = Fernet(base64.urlsafe_b64encode(secrets.key("review tickets")))

    def issue(self, sign_in: SignIn) -> str:
        return self._cipher.encrypt(jsonio.encode(sign_in)).decode()

    def redeem(self, ticket: str, approval: str) -> SignIn:
        try:
            sign_in = msgspec.json.decode(self._cipher.decrypt(ticket.encode(), TICKET_SECONDS), type=SignIn)
        except InvalidToken:
            sign_in = None
        if sign_in is None or sign_in.approval != approval:
            raise Unauthenticated("this page is out of date", code="invalid_ticket", hint="sign in again")
        return sign_in
