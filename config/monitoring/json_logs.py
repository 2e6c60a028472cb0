"""One JSON object a line. Apart, so that a command at a terminal does not import the library."""

from pythonjsonlogger.json import JsonFormatter

_NAMES = {"levelname": "level", "name": "logger", "exc_info": "traceback"}


class Json(JsonFormatter):
    def __init__(self) -> None:
        fields = ["levelname", "name", "message", "process"]
        super().__init__(fields, rename_fields=_NAMES, timestamp="time")
