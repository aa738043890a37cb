"""Logs as one JSON object a line, on standard error."""

import json
import logging
import traceback
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any

# What every line logged in the current request or job should carry: its ids.
log_context: ContextVar[Mapping[str, Any]] = ContextVar("log_context", default=MappingProxyType({}))

STANDARD_ATTRIBUTES = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class JsonFormatter(logging.Formatter):
    """Writes the message, the context, and whatever was passed as `extra`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **log_context.get(),
            **{name: value for name, value in vars(record).items() if name not in STANDARD_ATTRIBUTES},
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's text may quote a caller's data, so only its type and place are kept.
            line["exception"] = record.exc_info[0].__name__
            line["traceback"] = traceback.format_tb(record.exc_info[2])
        return json.dumps(line, default=str)


def log_config(level: str) -> dict[str, Any]:
    """Return the set-up for `logging.config.dictConfig`, which gunicorn takes too."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"level": level.upper(), "handlers": ["stderr"]},
        "loggers": {
            "celery": {"level": "ERROR"},
            "kombu": {"level": "ERROR"},
            "multiprocessing": {"level": "ERROR", "handlers": ["stderr"], "propagate": False},
            "gunicorn.error": {"level": "WARNING", "propagate": True},
            "gunicorn.access": {"level": "ERROR"},
        },
    }
