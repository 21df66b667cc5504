"""HTML, as a browser would show it with scripts off."""

import re
from itertools import groupby

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tallygate.knowledge.formats.content import Content, Job
from tallygate.knowledge.formats.css import Look, Sheets
from tallygate.knowledge.formats.plain import decoded

_NOT_TEXT = frozenset({"head", "script", "style", "template", "iframe", "noembed", "noframes"})
_BLOCKS = """address article aside blockquote caption dd details div dl dt figcaption figure footer
    form header hr main nav ol option p pre section summary table ul"""
#: What goes before and after an element's text.
_AROUND = {
    **dict.fromkeys(_BLOCKS.split(), ("\n\n", "\n\n")),
    **{f"h{level}": (f"\n\n{'#' * level} ", "\n\n") for level in range(1, 7)},
    "li": ("\n- ", ""),
    "tr": ("\n", ""),
    "br": ("\n", ""),
    "td": ("", " | "),
    "th": ("", " | "),
}


def read(job: Job, data: bytes) -> Content:
    tree = LexborHTMLParser(decoded(job, data))
    sheets = Sheets(tree)
    #: Each run of text, and whether it is hidden.
    runs: list[tuple[bool, str]] = []
    waiting: list[tuple[LexborNode | str, Look]] = [(tree.root, Look())] if tree.root else []
    while waiting:
        node, look = waiting.pop()
        if isinstance(node, str):
            runs.append((look.removed, node))
        elif node.is_text_node:
            text = node.text_content or ""
            as_written = node.parent is not None and node.parent.tag in ("pre", "code")
            runs.append((look.hides_text, text if as_written else re.sub(r"\s+", " ", text)))
        elif node.is_element_node and node.tag not in _NOT_TEXT:
            look = look.under(sheets.style_of(node))
            before, after = _AROUND.get(node.tag or "", ("", ""))
            parts: list[LexborNode | str] = [before, *node.iter(include_text=True), after]
            waiting += ((part, look) for part in reversed(parts) if part)
    stretches = [
        (hidden, "".join(text for _, text in run)) for hidden, run in groupby(runs, lambda run: run[0])
    ]
    shown = "".join(text for hidden, text in stretches if not hidden)
    lines = "\n".join(line.strip().removesuffix(" |") for line in shown.split("\n"))
    title = tree.css_first("head > title")
    return Content(
        re.sub(r"\n{3,}", "\n\n", lines).strip(),
        title.text() if title else "",
        [text for hidden, text in stretches if hidden and re.search(r"\w", text)],
    )
