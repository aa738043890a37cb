"""What each route accepts. The schemas follow from the declared parameters, and so does the spec."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from flask import request
from marshmallow import EXCLUDE, Schema, ValidationError, fields
from werkzeug.datastructures import MultiDict

from tsne_api.http.problems import Problem
from tsne_base.errors import InputError
from tsne_base.parameters import (
    Choice,
    Flag,
    Number,
    Parameter,
    Text,
    parameter,
    parameters_of,
    unknown_parameter,
)
from tsne_core.planning.options import Options
from tsne_formats.options import ReadOptions, ResultOptions
from tsne_jobs.options import FitJobOptions, JobOptions
from tsne_jobs.record import Status
from tsne_plots.options import PlotOptions

MAX_WAIT = 60
MAX_ERRORS = 20
MAX_KEY_LENGTH = 255
PREFERRED_WAIT = re.compile(r'\bwait\s*=\s*"?(\d+(?:\.\d+)?)', re.IGNORECASE)
PREFERRED_MINIMAL = re.compile(r'\breturn\s*=\s*"?minimal\b', re.IGNORECASE)


@dataclass(frozen=True)
class Waiting:
    wait: float | None = parameter(
        None, "Hold the request for up to this many seconds, until the job ends.", Number(0, MAX_WAIT)
    )

    @property
    def seconds(self) -> float:
        """`Prefer` only states a preference (RFC 7240), so a longer one is cut short and not refused."""
        if self.wait is not None:
            return self.wait
        preferred = PREFERRED_WAIT.search(request.headers.get("Prefer", ""))
        return min(float(preferred[1]), MAX_WAIT) if preferred else 0


@dataclass(frozen=True)
class Submitting(Waiting):
    dry_run: bool = parameter(False, "Read and check the request and estimate it, but queue nothing.", Flag())


@dataclass(frozen=True)
class Listing:
    status: str | None = parameter(None, "Only jobs in this state.", Choice(*map(str, Status)))
    limit: int = parameter(50, "The most jobs on a page.", Number(1, 200, whole=True))
    cursor: str | None = parameter(None, "The previous page's next_cursor.", Text(100))


class ParameterField(fields.Field):
    """A declared parameter, typed as in JSON or as the text of a query or a form."""

    def __init__(self, declared: Parameter) -> None:
        super().__init__(allow_none=True)
        self.declared = declared

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> Any:
        try:
            return self.declared.parse(value)
        except InputError as error:
            raise ValidationError(error.detail) from None


class Arguments(Schema):
    """The parameters of a route."""

    @classmethod
    def of(cls, name: str, *declarations: type) -> "Arguments":
        declared = {key: value for each in declarations for key, value in parameters_of(each).items()}
        schema: Any = cls.from_dict(
            {key: ParameterField(value) for key, value in declared.items()}, name=name
        )
        return schema(unknown=EXCLUDE)

    def parse(self, source: Mapping[str, Any], earlier: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Add a source's parameters to those given earlier in the request, or say all that is wrong."""
        earlier = earlier or {}
        loaded, errors = self._load_source(_unrepeated(source)) if source else ({}, [])
        if errors := errors + _contradictions(earlier, loaded):
            raise Problem.of_inputs(errors[:MAX_ERRORS])
        return {**earlier, **loaded}

    def _load_source(self, source: Mapping[str, Any]) -> tuple[dict[str, Any], list[InputError]]:
        unknown = [name for name in source if name not in self.fields][:MAX_ERRORS]
        errors = [unknown_parameter(name, self.fields) for name in unknown]
        try:
            return self.load({name: value for name, value in source.items() if value is not None}), errors
        except ValidationError as invalid:
            errors += [InputError(text, field=name) for name, (text,) in invalid.messages_dict.items()]
            return {}, errors


def prefers_minimal() -> bool:
    return PREFERRED_MINIMAL.search(request.headers.get("Prefer", "")) is not None


def _unrepeated(source: Mapping[str, Any]) -> Mapping[str, Any]:
    """A name that a query or a form repeats gives a list."""
    if isinstance(source, MultiDict):
        return {name: values if len(values) > 1 else values[0] for name, values in source.lists()}
    return source


def _contradictions(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> list[InputError]:
    return [
        InputError(f"{name} is given twice, with different values. Give it once.", field=name)
        for name, value in later.items()
        if name in earlier and not np.array_equal(value, earlier[name])
    ]


NO_ARGUMENTS = Arguments.of("NoArguments")
FIT_ARGUMENTS = Arguments.of("FitArguments", Options, FitJobOptions, ReadOptions, Submitting)
TRANSFORM_ARGUMENTS = Arguments.of("TransformArguments", JobOptions, ReadOptions, Submitting)
STATUS_ARGUMENTS = Arguments.of("StatusArguments", Waiting)
LIST_ARGUMENTS = Arguments.of("ListArguments", Listing)
RESULT_ARGUMENTS = Arguments.of("ResultArguments", ResultOptions, Waiting)
PLOT_ARGUMENTS = Arguments.of("PlotArguments", PlotOptions, Waiting)
