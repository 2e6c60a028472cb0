"""The API's reference, rendered from its schema."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from config.api.app import api

Schema = Mapping[str, Any]


class Line(NamedTuple):
    name: str
    kind: str
    is_required: bool
    about: str


@login_not_required
def docs_page(request: HttpRequest) -> HttpResponse:
    return render(request, "api_docs.html", _reference())


@cache
def _reference() -> dict[str, Any]:
    schema, by_tag = api.get_openapi_schema(), defaultdict(list)
    shapes = schema["components"]["schemas"]
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            given = [
                _line(f"{each['name']} ({each['in']})", each["schema"], each["required"])
                for each in operation["parameters"]
            ]
            given += _fields(_content(operation.get("requestBody", {})), shapes)
            reply = list(_fields(_content(operation["responses"][200]), shapes))
            facts = {"method": method.upper(), "path": path, "given": given, "reply": reply}
            by_tag[operation["tags"][0]].append(facts | {"about": operation.get("description")})
    return {"about": schema["info"]["description"], "sections": dict(by_tag)}


def _content(part: Schema) -> Schema:
    return next((dict(kind["schema"]) for kind in part.get("content", {}).values()), {})


def _fields(shape: Schema, shapes: Schema, prefix: str = "") -> Iterator[Line]:
    shape = shapes.get(shape.get("$ref", "").rpartition("/")[2], shape)
    for name, field in shape.get("properties", {}).items():
        inner = list(_fields(field, shapes, f"{prefix}{name}."))
        yield from inner or [_line(prefix + name, field, name in shape.get("required", ()))]


def _line(name: str, field: Schema, is_required: bool) -> Line:
    default = f" By default {field['default']}." if field.get("default") else ""
    return Line(name, _kind(field), is_required, field.get("description", "") + default)


def _kind(field: Schema) -> str:
    if "anyOf" in field:
        return " or ".join(
            dict.fromkeys(_kind(e) for e in field["anyOf"] if e.get("type") != "null")
        )
    if "enum" in field or "const" in field:
        return " | ".join(map(str, field.get("enum") or [field["const"]]))
    if "items" in field:
        return f"list of {_kind(field['items'])}"
    return str(field.get("type") or field.get("$ref", "any").rpartition("/")[2])
