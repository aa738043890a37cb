"""Declare a parameter once, as a dataclass field; parsers, schemas and flags all follow from it.

Only the standard library is imported here, so that `tsne --help` stays quick.
"""

import dataclasses
import difflib
import json
import numbers
import reprlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from tsne_base.errors import InputError

Declared = TypeVar("Declared")


class Form(Protocol):
    """One shape that a parameter's value may take."""

    def parse(self, value: Any) -> Any:
        """Return the value, given typed or as text; raise ValueError if it has another form."""

    def describe(self) -> str:
        """Finish the sentence "It must be ..."."""

    def json_schema(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Number:
    minimum: float
    maximum: float
    whole: bool = False

    def parse(self, value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real | str):
            raise ValueError
        number = float(value)
        if not self.minimum <= number <= self.maximum or (self.whole and not number.is_integer()):
            raise ValueError
        return int(number) if number.is_integer() else number

    def describe(self) -> str:
        return f"a {'whole ' if self.whole else ''}number from {self.minimum:,} to {self.maximum:,}"

    def json_schema(self) -> dict[str, Any]:
        kind = "integer" if self.whole else "number"
        return {"type": kind, "minimum": self.minimum, "maximum": self.maximum}


class Choice:
    def __init__(self, *words: str) -> None:
        self.words = words

    def parse(self, value: Any) -> str:
        if not isinstance(value, str) or value not in self.words:
            raise ValueError
        return value

    def describe(self) -> str:
        return f"one of {', '.join(self.words)}" if len(self.words) > 1 else self.words[0]

    def json_schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.words)}


class Flag:
    def parse(self, value: Any) -> bool:
        word = str(value).lower()
        if word not in ("true", "false", "1", "0"):
            raise ValueError
        return word in ("true", "1")

    def describe(self) -> str:
        return "true or false"

    def json_schema(self) -> dict[str, Any]:
        return {"type": "boolean"}


@dataclass(frozen=True)
class Text:
    max_length: int = 1000

    def parse(self, value: Any) -> str:
        if not isinstance(value, str) or not 0 < len(value) <= self.max_length:
            raise ValueError
        return value

    def describe(self) -> str:
        return f"text of 1 to {self.max_length:,} characters"

    def json_schema(self) -> dict[str, Any]:
        return {"type": "string", "minLength": 1, "maxLength": self.max_length}


@dataclass(frozen=True)
class ListOf:
    """A list; as text, either JSON or items separated by commas."""

    item: Form
    min_length: int = 1
    max_length: int = 100_000

    def parse(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            value = json.loads(value) if value.startswith("[") else value.split(",") if value else []
        if not isinstance(value, list | tuple) or not self.min_length <= len(value) <= self.max_length:
            raise ValueError
        return tuple(self.item.parse(item) for item in value)

    def describe(self) -> str:
        return f"a list of up to {self.max_length:,} items, each {self.item.describe()}"

    def json_schema(self) -> dict[str, Any]:
        lengths = {"minItems": self.min_length, "maxItems": self.max_length}
        return {"type": "array", "items": self.item.json_schema(), **lengths}


class Coordinates:
    """A point for each row, parsed to an array."""

    def parse(self, value: Any) -> Any:
        import numpy as np

        points = np.asarray(json.loads(value) if isinstance(value, str) else value)
        if points.dtype.kind not in "iuf" or points.ndim != 2 or not np.isfinite(points).all():
            raise ValueError
        return points.astype(float)

    def describe(self) -> str:
        return "a list of finite coordinates, one point for each row"

    def json_schema(self) -> dict[str, Any]:
        point = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 3}
        return {"type": "array", "items": point, "minItems": 1}


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Any
    description: str
    forms: tuple[Form, ...]

    def parse(self, value: Any) -> Any:
        """Return the value in the first form that it fits. None stands for the default."""
        if value is None:
            return self.default
        for form in self.forms:
            with suppress(ValueError, OverflowError, RecursionError):
                return form.parse(value)
        allowed = ", or ".join(form.describe() for form in self.forms)
        raise InputError(f"{self.name} must be {allowed}; got {reprlib.repr(value)}.", field=self.name)

    def json_schema(self) -> dict[str, Any]:
        schemas = [form.json_schema() for form in self.forms]
        schema = schemas[0] if len(schemas) == 1 else {"anyOf": schemas}
        default = {} if self.default is None else {"default": self.default}
        return {**schema, "description": self.description, **default}


def parameter(default: Any, description: str, *forms: Form) -> Any:
    """Declare a dataclass field as a parameter that users may set."""
    return dataclasses.field(default=default, metadata={"description": description, "forms": forms})


def parameters_of(declared: Any) -> dict[str, Parameter]:
    """Return a dataclass's parameters by name."""
    fields = dataclasses.fields(declared)
    return {field.name: Parameter(field.name, field.default, **field.metadata) for field in fields}


def parse_parameters(declared: type[Declared], values: Mapping[str, Any]) -> Declared:
    """Build the dataclass from values as users give them, refusing names that it does not have."""
    known = parameters_of(declared)
    for name in values:
        if name not in known:
            raise unknown_parameter(name, known)
    return declared(**{name: known[name].parse(value) for name, value in values.items()})


def values_for(declared: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parsed values that belong to one of a request's dataclasses."""
    return {name: values[name] for name in parameters_of(declared) if name in values}


def pick(declared: type[Declared], values: Mapping[str, Any]) -> Declared:
    """Build one of a request's dataclasses from its part of the parsed values."""
    return declared(**values_for(declared, values))


def unknown_parameter(name: str, known: Iterable[str]) -> InputError:
    nearest = difflib.get_close_matches(name[:100], list(known), n=1, cutoff=0.55)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    detail = f"There is no parameter {reprlib.repr(name)}.{hint}"
    return InputError(detail, code="unknown_parameter", field=name[:100])
