"""The kinds of value that settings share."""

import re
from collections.abc import Collection
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

from tallygate.core.errors import did_you_mean
from tallygate.core.money import MAX_AMOUNT

#: The server of the tools that run in the agent's own process.
LOCAL = "local"


def mistake(message: str, *at: str | int, hint: str | None = None) -> PydanticCustomError:
    """An error for a validator to raise. `at` leads from the section to the setting that is wrong."""
    return PydanticCustomError("mistake", "{message}", {"message": message, "at": at, "hint": hint})


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_settings(cls, value: Any) -> Any:
        """A heading with nothing under it takes its defaults."""
        if value is None:
            return {}
        if not isinstance(value, dict):
            return value
        fields = cls.model_fields
        if unknown := [_no_such_setting(str(name), fields) for name in value if name not in fields]:
            raise ValidationError.from_exception_data(cls.__name__, unknown)
        return {name: v for name, v in value.items() if not (v is None and fields[name].default_factory)}


def _no_such_setting(name: str, known: Collection[str]) -> InitErrorDetails:
    hint = did_you_mean(name, known) or f"the settings here are {', '.join(known)}"
    return InitErrorDetails(type=mistake("there is no such setting", name, hint=hint), input=None)


def _name(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", value):
        raise mistake(
            "this is not a valid name",
            hint="use up to 64 letters, digits, '-', '_' or '.', a letter or digit first",
        )
    return value


def _server_name(value: str) -> str:
    if value == LOCAL:
        raise mistake(
            f"the name {LOCAL!r} stands for an agent's own tools", hint="call the server something else"
        )
    return value


def _url(value: str) -> str:
    try:
        parts = urlsplit(value.strip())
        port = parts.port
    except ValueError:
        # Its own message quotes the part, which may be a password.
        raise mistake("the host or the port of this address is not valid") from None
    if parts.scheme not in ("http", "https") or not parts.hostname or port == 0:
        raise mistake("this is not a web address", hint="start it with http:// or https://")
    if parts.username or parts.password:
        raise mistake("the address has a user name or password in it", hint="use the setting for credentials")
    return value.strip()


def _header_value(value: str) -> str:
    if re.search(r"[^\t\x20-\x7e]", value.strip()):
        raise mistake("this has a character that cannot go in an HTTP header")
    return value.strip()


def _public_key(value: str) -> str:
    """Takes the PEM text or its one line, and keeps the line."""
    line = re.sub(r"-----[A-Z ]+-----|\s", "", value)
    if not re.fullmatch(r"MCowBQYDK2VwAyEA[A-Za-z0-9+/]{43}=", line):
        raise mistake(
            "this is not an Ed25519 public key", hint="print one with: openssl pkey -pubout -in KEY"
        )
    return line


def _beside_config(value: str, info: ValidationInfo) -> str:
    return str(Path((info.context or {}).get("folder", ""), value))


def _scanner(value: str) -> str:
    host, _, port = value.rpartition(":")
    if not (value.startswith("/") or (host and port.isdecimal() and 0 < int(port) < 2**16)):
        raise mistake("this is not a clamd address", hint="write the full path of its socket, or HOST:PORT")
    return value


Name = Annotated[str, AfterValidator(_name)]
ServerName = Annotated[Name, AfterValidator(_server_name)]
Url = Annotated[str, AfterValidator(_url)]
HeaderValue = Annotated[str, AfterValidator(_header_value)]
PublicKey = Annotated[str, AfterValidator(_public_key)]
#: A relative one starts from the folder of the config file.
LocalPath = Annotated[str, Field(min_length=1), AfterValidator(_beside_config)]
Clamd = Annotated[str, AfterValidator(_scanner)]
Amount = Annotated[Decimal, Field(ge=0, le=MAX_AMOUNT)]
Count = Annotated[int, Field(gt=0, le=10**12)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
