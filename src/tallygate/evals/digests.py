from hashlib import sha256

from tallygate.core import jsonio

_ID_CHARACTERS = 12


def digest(content: object) -> str:
    return sha256(jsonio.canonical(content)).hexdigest()


def content_id(content: object) -> str:
    """For a case that has no id of its own. Unlike a line number, it survives edits to other cases."""
    return digest(content)[:_ID_CHARACTERS]
