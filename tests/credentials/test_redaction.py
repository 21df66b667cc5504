import base64
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallygate.config.server_secrets import secrets_of, with_variables_as_secrets
from tallygate.config.servers import Server
from tallygate.core.errors import TooLarge
from tallygate.upstreams.credentials.redaction import Redactor

SECRET = 'fake/se+cret= "é<\\9'
TOKEN = "fake0a1b2c3d4e5f6a7b8c9d0e1f"
URL = "https://example.test/mcp"
redact = Redactor([SECRET]).redact


@pytest.mark.parametrize(
    "echo",
    [SECRET, quote(SECRET), quote(SECRET, safe="").lower(), quote_plus(SECRET), json.dumps(SECRET)[1:-1]],
)
@pytest.mark.parametrize("ascii_only", [True, False])
def test_the_usual_echoes_are_taken_out(echo, ascii_only):
    data = json.dumps({"text": f"got {echo}!", echo: 1}, ensure_ascii=ascii_only).encode()
    assert json.loads(redact(data)) == {"text": "got [redacted]!", "[redacted]": 1}
    assert redact(b"\xff log: " + echo.encode()) == b"\xff log: [redacted]"


@pytest.mark.parametrize("before", ["", "a", "Bearer x"])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_base64_is_found_at_every_offset(before, encode):
    left = redact(encode(f"{before}{SECRET}.".encode())).replace(b"[redacted]", b"")
    assert len(left) <= len(encode(before.encode())) + 6


def test_needless_json_escapes_hide_nothing():
    data = b'{"a":"%s","n":1.10,"big":123456789012345678901234567890}'
    spelled = "".join(f"\\u{ord(character):04X}" for character in SECRET).encode()
    assert redact(data % spelled) == data % b"[redacted]"


@given(st.text('n"\\,:1u0{', min_size=6, max_size=8), st.text(max_size=4), st.booleans())
def test_json_stays_valid_whatever_the_secret(secret, around, ascii_only):
    data = json.dumps([around + secret + around, 11111111, "\n" + secret[1:]], ensure_ascii=ascii_only)
    assert secret not in json.loads(Redactor([secret]).redact(data.encode()))[0]


def test_an_honest_result_is_not_even_copied():
    data = b'{"text": "\\u003cb\\u003e %s"}' % (b"fake/se " * 2**20)
    assert redact(data) is data


def test_a_large_result_with_many_echoes_is_cleaned():
    assert json.loads(redact(json.dumps([SECRET] * 50_000).encode())) == ["[redacted]"] * 50_000


@pytest.mark.parametrize(
    "spec",
    [
        {"url": URL, "headers": {"Authorization": f"Bearer {TOKEN}"}},
        {"url": URL, "headers": {"Authorization": f"SSWS {TOKEN}"}},
        {
            "url": URL,
            "headers": {"Authorization": "Basic " + base64.b64encode(f"u:{TOKEN}".encode()).decode()},
        },
        {"url": URL, "headers": {"Cookie": f"lang=en; sid={TOKEN}"}},
        {"url": URL, "headers": {"X-Vendor": TOKEN}},
        {"url": f"{URL}?api_key={TOKEN}"},
        {"url": f"https://example.test/s/{TOKEN}/mcp"},
        {"command": "x", "env": {"GITHUB_TOKEN": TOKEN}},
        {"command": "x", "env": {"HEADERS": json.dumps({"Authorization": f"Bearer {TOKEN}"})}},
        {"command": "x", "args": ["--api-key", TOKEN]},
        {"command": "x", "args": [f"postgresql://app:{TOKEN}@db/app"]},
    ],
)
def test_secrets_are_found_wherever_people_put_them(spec):
    assert TOKEN in secrets_of(Server.model_validate(spec))


def test_harmless_settings_are_no_secrets():
    workspace = "3f2a9c1e-7b4d-4e8a-9c1f-2b3d4e5f6a7b"
    headers = {"Content-Type": "application/json", "X-Workspace-Id": workspace, "User-Agent": "gateway/1.0"}
    env = {
        "LOG_LEVEL": "info",
        "MAX_TOKENS": "1000000",
        "DB_PASSWORD": "postgres",
        "DATA": f"/srv/{workspace}",
    }
    args = ["-y", "@modelcontextprotocol/server-filesystem@2025.1.14", f"/srv/{workspace}", "--port", "8080"]
    assert secrets_of(Server(url=f"{URL}?toolsets=issues", headers=headers)) == set()
    assert secrets_of(Server(command="npx", env=env, args=args)) == set()


def test_a_variable_is_secret_unless_it_is_plain():
    hidden = {"A": "Tr0ub4dor-pw", "B": "correct-horse-battery", "C": "shortpw99"}
    plain = {"D": "/srv/data", "E": "db.example.com:5432", "F": "production", "G": "eu-central-1", "H": URL}
    environ = hidden | plain | {"CHAT_MODEL": "gpt-4o-mini"}
    spec = Server(command="x", args=list(environ.values()))
    assert secrets_of(with_variables_as_secrets(spec, environ | {"I": TOKEN})) == set(hidden.values())


def test_the_operator_has_the_last_word():
    spec = Server(command="x", args=["production", TOKEN], secrets=["production"], not_secrets=[TOKEN])
    assert secrets_of(with_variables_as_secrets(spec, {"A": TOKEN})) == {"production"}


def test_more_secrets_than_can_be_searched_for_are_refused():
    with pytest.raises(TooLarge, match="at most 64 secrets"):
        secrets_of(Server(url=URL, headers={f"X-Key-{n}": f"{TOKEN}{n}" for n in range(65)}))
