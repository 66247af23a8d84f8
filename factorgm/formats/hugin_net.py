"""Hugin's NET language, for discrete chance nodes."""

import re

import numpy as np

from factorgm.formats.blocks import Source
from factorgm.formats.dispatch import Format
from factorgm.formats.networks import NetworkBuilder, nodes
from factorgm.formats.tokens import format_numbers
from factorgm.kernels.arrays import Floats
from factorgm.model.errors import FactorGMError
from factorgm.model.factor_graph import FactorGraph

_BLOCK = re.compile(r"(?P<head>[^{}();]++)(?:\((?P<scope>[^(){}]*+)\))?\s*+\{(?P<body>[^{}]*+)\}")
_ATTRIBUTE = re.compile(r"(?P<key>\w++)\s*+=(?P<value>[^;]*+);")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_KEYWORDS = {
    "net",
    "node",
    "potential",
    "discrete",
    "continuous",
    "decision",
    "utility",
    "function",
    "class",
    "instance",
}
_OWN_NAME = "factorgm_name"  # an attribute for a name that is no identifier


def parse(text: str) -> FactorGraph:
    source, network = Source(text, "%.*", r'"(?:[^"\\]|\\.)*+"'), NetworkBuilder()
    names, potentials = {}, []
    for block in source.pieces(_BLOCK, 0, len(source.text), "a whole net, node or potential block"):
        head = block["head"].split()
        attributes = {
            each["key"]: each
            for each in source.pieces(_ATTRIBUTE, *block.span("body"), "name = value;")
        }
        with source.at(block.start()):
            if head == ["potential"] and block["scope"] is not None:
                potentials.append((block, attributes.get("data")))
            elif head[:-1] in (["node"], ["discrete", "node"]):
                (names[head[-1]], *_), states = (
                    _strings(source, attributes.get(key)) or default
                    for key, default in ((_OWN_NAME, head[-1:]), ("states", []))
                )
                network.add_variable(names[head[-1]], states)
            elif head != ["net"]:
                raise FactorGMError(
                    f"{' '.join(head)!r} is not supported: only discrete chance nodes are"
                )
    for block, data in potentials:
        children, parents = (
            [names.get(word, word) for word in side.split()]
            for side in block["scope"].partition("|")[::2]
        )
        with source.at(block.start()):
            if len(children) != 1 or data is None:
                raise FactorGMError(f"the potential of {children} needs one variable and its data")
            network.add_table(
                children[0], parents, source.numbers(*data.span("value"), children[0])
            )
    return network.model()


def _strings(source: Source, attribute: re.Match[str] | None) -> list[str]:
    listed = (
        source.names(attribute["value"].replace("(", " ").replace(")", " ")) if attribute else []
    )
    return [re.sub(r'\\(["\\])', r"\1", each) for each in listed]


def render(model: FactorGraph) -> str:
    network, lines = nodes(model), ["net", "{", "}"]
    identifiers: dict[str, str] = {}
    for number, (name, states, _, _) in enumerate(network.values()):
        identifier = name
        if not _IDENTIFIER.fullmatch(name) or name in _KEYWORDS:
            identifier = f"node_{number}"
            while identifier in network:
                identifier += "_"
        identifiers[name] = identifier
        lines += [f"node {identifier}", "{", f"  states = ({' '.join(map(_quoted, states))});"]
        if identifier != name:
            lines += [f"  label = {_quoted(name)};", f"  {_OWN_NAME} = {_quoted(name)};"]
        lines.append("}")
    for name, _, parents, table in network.values():
        given = " | " + " ".join(map(identifiers.__getitem__, parents)) if parents else ""
        lines += [
            f"potential ( {identifiers[name]}{given} )",
            "{",
            f"  data = {_nested(table)};",
            "}",
        ]
    return "\n".join(lines) + "\n"


def _nested(table: Floats) -> str:
    return (
        "("
        + (format_numbers(table) if np.ndim(table) == 1 else "\n    ".join(map(_nested, table)))
        + ")"
    )


def _quoted(text: str) -> str:
    if re.search("[\0\r\n]", text):
        raise FactorGMError(f"NET has no way to write the name {text!r}; use .json")
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


FORMAT = Format("Hugin NET", parse, render)
