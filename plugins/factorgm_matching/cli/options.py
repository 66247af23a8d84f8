"""Options that several commands take."""

import json
from typing import Any

import click


def _setting(text: str) -> tuple[str, Any]:
    name, sign, value = text.partition("=")
    if not sign:
        raise click.BadParameter(f"{text!r} is not NAME=VALUE")
    try:
        return name.strip(), json.loads(value)
    except ValueError:
        return name.strip(), value


topology_option = click.option(
    "--topology-option",
    "settings",
    type=_setting,
    multiple=True,
    metavar="NAME=VALUE",
    help="A keyword argument for the topology. May be repeated.",
)
