"""The boundaries and flows as a picture that needs no script or font, and takes the page's text colour."""

from xml.etree.ElementTree import Element, SubElement, tostring

from tallygate.core.labels import DataClass
from tallygate.threats.layout import LINE, MARGIN, WIDTH, Box, Layout, Link
from tallygate.threats.schema import Model

_COLOURS = {
    DataClass.PUBLIC: "#6b7480",
    DataClass.INTERNAL: "#2f6fd0",
    DataClass.CONFIDENTIAL: "#a86a00",
    DataClass.RESTRICTED: "#9a45c9",
}
_LEGEND_HEIGHT, _LEGEND_STEP = 30, 125


def svg(model: Model) -> str:
    """A flow's number is its place in the model."""
    layout = Layout(model)
    size = f"0 0 {WIDTH} {layout.height + _LEGEND_HEIGHT:g}"
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=size, role="img", fill="currentColor")
    root.attrib |= {"font-family": "system-ui, sans-serif", "font-size": "13", "text-anchor": "middle"}
    _add(root, "title", f"Trust boundaries and data flows: {model.title}")
    _legend(root, layout.height + _LEGEND_HEIGHT / 2)
    for box in layout.boundaries.values():
        _rectangle(root, box, fill="none", stroke="#888", stroke_dasharray="6 4")
        _lines(root, box, box.y + LINE / 2, font_weight=600)
    for box in layout.components.values():
        _rectangle(root, box, fill="#888", fill_opacity=0.14, stroke="#888", stroke_opacity=0.5)
        _lines(root, box, box.middle - len(box.lines) * LINE / 2)
    for name, flow in model.flows.items():
        path = "M{:g},{:g} C{:g},{:g} {:g},{:g} {:g},{:g}".format(*sum(layout.links[name], ()))
        colour, head = _COLOURS[flow.data_class], f"url(#{flow.data_class}-head)"
        _add(root, "path", d=path, fill="none", stroke=colour, stroke_width=1.5, marker_end=head)
    for number, (name, flow) in enumerate(model.flows.items(), 1):
        badge = _badge(root, layout.links[name], str(number), _COLOURS[flow.data_class])
        _add(badge, "title", f"{name}: {flow.purpose}")
    return tostring(root, encoding="unicode")


def _legend(root: Element, y: float) -> None:
    """It defines the arrowhead of each colour too."""
    for place, (data_class, colour) in enumerate(_COLOURS.items()):
        x, size = MARGIN + 6 + place * _LEGEND_STEP, {"markerWidth": 6, "markerHeight": 6}
        marker = _add(root, "marker", id=f"{data_class}-head", refX=6, refY=3, orient="auto", **size)
        _add(marker, "path", d="M0,0 L6,3 L0,6 z", fill=colour)
        _add(root, "circle", cx=x, cy=y, r=6, fill=colour)
        _add(root, "text", data_class, x=x + 12, y=y + 4, text_anchor="start")


def _badge(root: Element, link: Link, number: str, colour: str) -> Element:
    """At the middle of the curve."""
    x, y = ((a + 3 * b + 3 * c + d) / 8 for a, b, c, d in zip(*link, strict=True))
    group = _add(root, "g")
    _add(group, "circle", cx=x, cy=y, r=10, fill=colour)
    _add(group, "text", number, x=x, y=y + 4, fill="#fff", font_size=11, font_weight=600)
    return group


def _rectangle(root: Element, box: Box, **style: object) -> None:
    _add(root, "rect", x=box.x, y=box.y, width=box.width, height=box.height, rx=8, **style)


def _lines(root: Element, box: Box, top: float, **style: object) -> None:
    for row, line in enumerate(box.lines):
        _add(root, "text", line, x=box.x + box.width / 2, y=top + (row + 0.75) * LINE, **style)


def _add(parent: Element, tag: str, text: str | None = None, /, **attributes: object) -> Element:
    spelled = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, spelled)
    element.text = text
    return element
