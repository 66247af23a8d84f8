"""An SVG drawing that grows to hold what is put on it. ElementTree keeps names as text."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from factorgm.kernels.arrays import Floats
from factorgm.teaching.drawing.boxes import LINE_HEIGHT, Curve, Label
from factorgm.teaching.resources import asset

_MARGIN = 10


class Canvas:
    def __init__(self, title: str) -> None:
        self.title = title
        self.parts: list[Element] = []
        self._corners: list[Floats] = []

    def part(self, name: str, kind: str, **data: str) -> Element:
        """A group that a step can mark by its name."""
        attributes = {f"data-{key}": value for key, value in {"part": name, **data}.items()}
        self.parts.append(Element("g", {"class": kind, **attributes}))
        return self.parts[-1]

    def box(self, part: Element, centre: Floats, label: Label, headed: bool = False) -> None:
        """If ``headed``, the first line is a heading."""
        corner = centre - np.array(label.size) / 2
        self._corners += [corner, corner + label.size]
        width, height = label.size
        SubElement(part, "rect", _numbers(x=corner[0], y=corner[1], width=width, height=height))
        part[-1].set("rx", "14" if part.get("class") == "variable" else "5")
        for k, line in enumerate(label.lines):
            baseline = centre[1] + LINE_HEIGHT * (k - (len(label.lines) - 1) / 2) + 4.8
            text = SubElement(part, "text", _numbers(x=centre[0], y=baseline))
            text.text = line
            if headed and k == 0:
                text.set("class", "heading")

    def curve(self, part: Element, curve: Curve) -> None:
        self._corners += list(curve.at(np.linspace(0, 1, 9)[:, None]))
        SubElement(part, "path", d=f"M{_points([curve.start])}Q{_points(curve[1:])}")

    def line(self, part: Element, points: Iterable[Floats]) -> None:
        SubElement(part, "path", d=f"M{_points(points)}")

    def arrowhead(self, part: Element, tip: Floats, heading: Floats, length: float = 10) -> None:
        base, side = tip - length * heading, 0.42 * length * heading[::-1] * [1, -1]
        SubElement(part, "polygon", points=_points([tip, base + side, base - side]))

    def svg(self, standalone: bool = True) -> str:
        """A standalone drawing has its own styles and background; on the page it has the page's."""
        low = np.floor(np.min(self._corners, axis=0)) - _MARGIN
        width, height = np.ceil(np.max(self._corners, axis=0)) + _MARGIN - low
        root = Element("svg", _numbers(width=width, height=height))
        root.attrib |= {
            "xmlns": "http://www.w3.org/2000/svg",
            "class": "factorgm",
            "viewBox": f"{low[0]:g} {low[1]:g} {width:g} {height:g}",
            "role": "img" if standalone else "group",
            "aria-label": self.title,
        }
        if standalone:
            SubElement(root, "style").text = asset("figure.css")
            paper = _numbers(x=low[0], y=low[1], width=width, height=height)
            SubElement(root, "rect", paper, fill="#fff")
        root.extend(self.parts)
        return tostring(root, encoding="unicode")


def _numbers(**values: float) -> dict[str, str]:
    return {key: f"{round(value, 1):g}" for key, value in values.items()}


def _points(points: Iterable[Floats]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
