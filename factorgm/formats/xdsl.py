"""GeNIe's XDSL, for ``cpt`` and ``deterministic`` nodes."""

import math

import numpy as np

from factorgm.formats.dispatch import Format
from factorgm.formats.networks import NetworkBuilder
from factorgm.formats.xml_tree import Element, at, numbers, only_text, parse_xml, texts
from factorgm.kernels.arrays import Floats
from factorgm.model.errors import FactorGMError, unknown_name
from factorgm.model.factor_graph import FactorGraph
from factorgm.model.limits import check_declared


def parse(text: str) -> FactorGraph:
    root, network = parse_xml(text, "smile"), NetworkBuilder()
    if root.find("dynamic") is not None:
        raise FactorGMError("a dynamic network is not supported: unroll it first")
    nodes = root.findall("nodes/*")
    for node in nodes:
        with at(node):
            if node.tag not in ("cpt", "deterministic"):
                raise FactorGMError(
                    f"node {node.get('id')!r} is <{node.tag}>, which is not supported"
                )
            network.add_variable(_id(node), [_id(state) for state in node.findall("state")])
    families, entries = [], 0
    for node in nodes:
        with at(node):
            name, parents = _id(node), " ".join(texts(node, "parents")).split()
            shape = network.shape(name, parents)
            check_declared(entries := entries + math.prod(shape))
        families.append((node, name, parents, math.prod(shape[:-1])))
    for node, name, parents, rows in families:
        with at(node):
            if node.tag == "cpt":
                table = numbers(node, "probabilities", name)
            else:
                table = _outcomes(node, network.states[name], rows)
            network.add_table(name, parents, table)
    return network.model()


def _id(element: Element) -> str:
    if element.get("id") is None:
        raise FactorGMError(f"<{element.tag}> has no id")
    return element.get("id")


def _outcomes(node: Element, states: list[str], rows: int) -> Floats:
    results = only_text(node, "resultingstates").split()
    for result in set(results) - set(states):
        raise unknown_name("state", result, states, f"variable {_id(node)!r}")
    if len(results) != rows:
        raise FactorGMError(f"node {_id(node)!r} has {len(results)} results, but needs {rows}")
    table, number = np.zeros((rows, len(states))), {state: k for k, state in enumerate(states)}
    table[range(rows), [number[result] for result in results]] = 1
    return table


FORMAT = Format("XDSL", parse)
