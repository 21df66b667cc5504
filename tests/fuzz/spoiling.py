"""Makes bad input out of good input, one change at a time, so that it gets past the first checks."""

import json
import os

from hypothesis import strategies as st

#: Multiplies the number of inputs that each test tries. The same number gives the same inputs.
EFFORT = int(os.environ.get("TALLYGATE_TEST_FUZZ_EFFORT", "1"))

#: What a database, a header or a number's parser is most likely to choke on.
WORST_TEXTS = ["a\0b", "\ud800", "9" * 19, "é\r\n😀"]
ODD_TEXTS = [
    *WORST_TEXTS,
    *(
        "",
        " ",
        "-1",
        "²",
        "NaN",
        "Infinity",
        "1e999999",
        "9" * 5000,
        "3000000000",
        "%",
        "../x",
        "*",
        "{}",
        "[]",
    ),
    *(
        "0001-01-01",
        "9999-12-31T23:59:59-23:59",
        "9999-12",
        "99999999999d",
        "http://[",
        "http://127.0.0.1:99999",
    ),
    "".join(chr(0x4E00 + n * 7919 % 20000) for n in range(3000)),
]
ODD_VALUES = [
    *ODD_TEXTS,
    None,
    True,
    0,
    -1,
    0.5,
    2**31,
    2**63,
    10**400,
    1e308,
    [],
    {},
    [None],
    [[]],
    [{}],
    {"": []},
]
_GONE = object()


def places(value, path=()):
    """The path of every value in `value`, and of `value` itself."""
    yield path
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(child, (*path, key))


def replaced(value, path, new):
    if not path:
        return {} if new is _GONE else new
    copy = value.copy()
    if new is _GONE and len(path) == 1:
        del copy[path[0]]
    else:
        copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy


def changes(value):
    """The arguments for `replaced` of every single change."""
    return [(path, odd) for path in places(value) for odd in (*ODD_VALUES, _GONE)]


def spelled(value):
    """In ASCII, since UTF-8 cannot hold a lone surrogate."""
    return json.dumps(value).encode()


def spoiled(*samples):
    """A strategy: one of `samples`, with one change."""
    every = [(sample, *change) for sample in samples for change in changes(sample)]
    return st.integers(0, len(every) - 1).map(lambda number: replaced(*every[number]))


@st.composite
def damaged(draw, *samples):
    """A strategy: one of `samples`, which are bytes, with a few stretches overwritten, cut out or put in."""
    data = draw(st.sampled_from(samples))
    words = st.sampled_from([text.encode(errors="surrogatepass") for text in ODD_TEXTS])
    marks = st.sampled_from(
        [b"\xff\xff\xff\xff", b"\0\0\0\0", b"[" * 2000, b"&a ", b"*a", b"!!", b"<<: ", b"${"]
    )
    for _ in range(draw(st.integers(1, 3))):
        start, new = draw(st.integers(0, len(data))), draw(st.binary(max_size=4) | words | marks)
        data = data[:start] + new + data[start + draw(st.sampled_from([len(new), 0, 1, 8, len(data)])) :]
    return data
