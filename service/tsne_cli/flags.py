"""Turn declared parameters into click options, listed in the help under their own headings."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import click

from tsne_base.parameters import Choice, Coordinates, Flag, Form, ListOf, Number, Parameter, parameters_of

Function = TypeVar("Function", bound=Callable[..., Any])
METAVARS: dict[type[Form], str] = {Number: "NUMBER", ListOf: "A,B,...", Coordinates: "JSON"}


class DeclaredOption(click.Option):
    """A parameter as a flag. It is None unless given, so that each default stays where it is declared."""

    def __init__(self, names: list[str], *, heading: str, **attributes: Any) -> None:
        super().__init__(names, **attributes)
        self.heading = heading


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections.setdefault(getattr(option, "heading", "Options"), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def flags_for(declared: type, heading: str, *, without: Iterable[str] = ()) -> Callable[[Function], Function]:
    """Give a command a flag for each of a dataclass's parameters."""

    def decorate(command: Function) -> Function:
        for parameter in reversed(parameters_of(declared).values()):
            if parameter.name not in without:
                command = _flag(parameter, heading)(command)
        return command

    return decorate


def given(values: Mapping[str, Any], *declared: type) -> dict[str, Any]:
    """Return the values that were given for these dataclasses' parameters."""
    names = [name for each in declared for name in parameters_of(each)]
    return {name: values[name] for name in names if values.get(name) is not None}


def flag_name(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _flag(parameter: Parameter, heading: str) -> Callable[[Function], Function]:
    name = flag_name(parameter.name)
    shared: dict[str, Any] = {"cls": DeclaredOption, "heading": heading, "default": None}
    if isinstance(parameter.forms[0], Flag):
        return click.option(f"{name}/--no-{name[2:]}", help=parameter.description, **shared)
    metavar = "|".join(
        "|".join(form.words) if isinstance(form, Choice) else METAVARS.get(type(form), "TEXT")
        for form in parameter.forms
    )
    default = "" if parameter.default in (None, ()) else f"  [default: {parameter.default}]"
    return click.option(name, metavar=metavar, help=parameter.description + default, **shared)
