"""The one way to the log, on which every record loses its secrets."""

import logging
import logging.config
import sys
import threading
import time
from contextvars import ContextVar
from copy import copy
from typing import Any

from worker.redacting import redact

logger = logging.getLogger(__name__)

REQUESTS = "config.requests"
request_id: ContextVar[str] = ContextVar("request_id", default="")

_USUAL_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def configure(logging_settings: dict[str, Any]) -> None:
    logging.config.dictConfig(logging_settings)
    # Python itself would print these as they are. A test runner's or a notebook's hooks stay.
    logging.captureWarnings(True)
    if sys.excepthook is sys.__excepthook__:
        sys.excepthook = lambda *failure: logger.critical("The process failed.", exc_info=failure)
    if threading.excepthook is threading.__excepthook__:
        threading.excepthook = _thread_failed


def _thread_failed(failure: threading.ExceptHookArgs) -> None:
    if failure.exc_type is not SystemExit:
        logger.error("A thread failed.", exc_info=failure.exc_value)


class Clean:
    """A filter that passes on a copy of the record: plain, redacted and with its request's id."""

    def filter(self, record: logging.LogRecord) -> logging.LogRecord:
        if record.name == REQUESTS:  # it holds nothing that a caller sent, and there are many
            return record
        clean = copy(record)
        try:
            message = record.getMessage()
        except TypeError, ValueError:  # a faulty line must not fail the work that it tells of
            message = f"{record.msg} {record.args}"
        clean.msg, clean.args, clean.exc_info = redact(message), None, None
        trace = record.exc_info and logging.Formatter().formatException(record.exc_info)
        clean.exc_text = redact(trace or record.exc_text or "") or None
        fields = vars(clean)
        fields.pop("request", None)  # Django's, which prints as the whole address
        for name in fields.keys() - _USUAL_FIELDS:
            if not isinstance(fields[name], int | float | None):
                fields[name] = redact(str(fields[name]))
        if current := request_id.get():
            fields["request_id"] = current
        return clean


class Text(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%dT%H:%M:%SZ")
        self.converter = time.gmtime

    def formatMessage(self, record: logging.LogRecord) -> str:
        line = super().formatMessage(record)
        return f"{line} [{found}]" if (found := vars(record).get("request_id")) else line
