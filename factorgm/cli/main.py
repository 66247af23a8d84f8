"""The ``factorgm`` command. Its subcommands are plug-ins, each loaded only when it is used."""

import io
import sys
from typing import Any

import click

from factorgm import registry
from factorgm.model.errors import FactorGMError


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return registry.names("command")

    def get_command(self, ctx: click.Context, name: str) -> click.Command:
        try:
            return registry.resolve("command", name)
        except FactorGMError as error:
            if name not in registry.names("command"):
                raise
            return _broken(name, error)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a name's letters
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except FactorGMError as error:
            raise BadInput(str(error)) from error


def _broken(name: str, error: FactorGMError) -> click.Command:
    """Stands in for a plug-in that failed to load, so that ``--help`` still works."""

    def fail() -> None:
        raise error

    settings = {"ignore_unknown_options": True, "allow_extra_args": True}
    return click.Command(name, settings, callback=fail, help=f"Broken: {error}")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="factorgm")
def main() -> None:
    """Exact inference in discrete factor graphs."""
