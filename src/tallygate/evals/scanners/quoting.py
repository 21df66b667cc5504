from tallygate.core import jsonio

MAX_EXCERPT_CHARACTERS = 4000


def excerpt(value: object) -> str | None:
    """As much of a prompt, a reply or a reason as is kept with its case."""
    if value is None:
        return None
    return (value if isinstance(value, str) else jsonio.encode(value).decode())[:MAX_EXCERPT_CHARACTERS]
