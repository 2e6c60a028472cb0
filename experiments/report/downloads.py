"""A report as a download, under the same name from a page as from the API."""

from django.http import HttpResponseBase

from accounts.pages import file_download
from tacomet.errors import InputError
from tacomet.report import files
from tacomet.report.document import pictures_of
from tacomet.report.results import Results

APPENDIX = "appendix.tex"


def report_file(results: Results, file_format: str) -> HttpResponseBase:
    """`file_format` is a suffix without its dot, or APPENDIX."""
    if file_format == APPENDIX:
        return _named(results, "appendix", "tex", files.render_appendix(results))
    return _named(results, "", file_format, files.render(results, f".{file_format}"))


def picture_file(results: Results, name: str, file_format: str) -> HttpResponseBase:
    if name not in (pictures := pictures_of(results)):
        raise InputError(f"name: this report has {', '.join(pictures) or 'no picture yet'}")
    return _named(results, name, file_format, files.draw(results, name, file_format))


def name_of(title: str, part: str, *, simulated: bool) -> str:
    return f"{title} {part}" + " simulated" * simulated


def _named(results: Results, part: str, suffix: str, content: bytes) -> HttpResponseBase:
    name = name_of(results.evidence.title, part, simulated=results.simulated)
    return file_download(name, suffix, content)
