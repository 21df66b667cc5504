"""Forms, and the few plain pages that a user sees while connecting an account."""

from html import escape
from urllib.parse import parse_qsl

from fastapi import Request
from fastapi.responses import HTMLResponse

from tallygate.core.errors import Refusal, TooLarge

MAX_FORM_BYTES = 64 * 2**10

_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    # With no-referrer a browser would send its form with the origin "null".
    "referrer-policy": "same-origin",
}
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 1rem/1.5 system-ui }}
body {{ max-width: 34rem; margin: 4rem auto; padding: 0 1rem }}
input, button {{ display: block; margin: .25rem 0 1rem; padding: .5rem; font: inherit }}
input {{ box-sizing: border-box; width: 100% }}
code {{ font-size: 1.5rem; user-select: all }}
</style>
<h1>{title}</h1>
{body}
</html>
"""
_SIGN_IN = """<p>First show Tallygate who you are. You then sign in at the provider of this server.</p>
<form method="post">
<label>Your Tallygate key or token <input name="key" type="password" required autofocus></label>
<label>Your user name, if the key serves several people <input name="user"></label>
<button>Continue</button>
</form>"""


async def form_of(request: Request) -> dict[str, str]:
    body = await request.body()
    if len(body) > MAX_FORM_BYTES:
        raise TooLarge(f"a form may take at most {MAX_FORM_BYTES >> 10} KiB")
    return dict(parse_qsl(body.decode(errors="replace")))


def sign_in_page(server: str) -> HTMLResponse:
    return _page(f"Connect your account to {server}", _SIGN_IN)


def connected_page(server: str) -> HTMLResponse:
    return _page(f"{server} is connected", "<p>You can close this page and ask your agent to try again.</p>")


def confirmation_page(server: str, code: str) -> HTMLResponse:
    return _page(
        f"Finish connecting {server}",
        f"<p>Enter this code in the application where you began:</p><p><code>{escape(code)}</code></p>"
        "<p><strong>If somebody sent you this link, close this page.</strong> "
        "Whoever began it could use your account with this code.</p>",
    )


def refusal_page(refusal: Refusal) -> HTMLResponse:
    return _page("The account was not connected", f"<p>{escape(str(refusal))}</p>", refusal.status)


def _page(title: str, body: str, status: int = 200) -> HTMLResponse:
    return HTMLResponse(_PAGE.format(title=escape(title), body=body), status, _HEADERS)
