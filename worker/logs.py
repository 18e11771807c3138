"""Logs as JSON lines. They hold ids, codes and places in the source, never a user's values."""

import json
import logging
import traceback
from datetime import UTC, datetime


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own text may quote a cell, so only its type and its trace are kept.
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["trace"] = [
                f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames[-12:]
            ]
        return json.dumps(line)


def configure() -> None:
    """Send all logs and warnings to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)


log = logging.getLogger("peakmix")


def event(message: str, **fields: object) -> None:
    """Log something that happened, with its fields."""
    log.info(message, extra={"fields": fields})
