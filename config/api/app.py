"""The API itself: who may call it, how bodies are read, and what each failure looks like."""

import json
from importlib.metadata import version
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser
from ninja.security import HttpBearer

from accounts import rates
from accounts.access import Forbidden, current_actor
from accounts.models import ApiToken, Role
from accounts.tokens import token_with
from config.api.routing import refusal
from config.api.shapes import Refusal
from tacomet.errors import InputError, TacometError
from tacomet.tables import UNSTORABLE
from tacomet.tables.nested import is_deeper_than

DEEPEST = 32
_TOO_DEEP = f"The body nests lists and objects more than {DEEPEST} deep."
_ABOUT = """\
Send a token as "Authorization: Bearer TOKEN". It belongs to one project. A viewer's may only GET, \
and only an owner's may spend money.

Send a file to /api/uploads first, and give its id wherever a file is asked for. In a body, a \
stored thing is given by its id or its name.

A call that starts long work returns a job. Poll that until it is done, and read its result.

A call that can spend money needs an Idempotency-Key header. Sent again with the same key, it \
returns the first reply and does nothing."""


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> ApiToken | None:
        if found := token_with(token):
            rates.API_CALLS.count(found.token_hash)
            actor, member = current_actor(), found.membership
            actor.name, actor.via = member.user.username, f"API token {found.name}"
            actor.memberships, actor.ceiling = {member.project_id: member}, Role(found.role)
            actor.needs = Role.VIEWER if request.method in ("GET", "HEAD") else Role.RESEARCHER
            actor.enter(member.project_id)
            if any(UNSTORABLE.search(str(text)) for text in request.GET.values()):
                raise InputError("The query holds a null character.")
        return found


class _StorableText(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        """Raises, and so refuses the call, for what no database can hold."""
        try:
            body = json.loads(request.body)
        except RecursionError:
            raise InputError(_TOO_DEEP) from None
        if is_deeper_than(DEEPEST, body):
            raise InputError(_TOO_DEEP)
        written = json.dumps(body, ensure_ascii=False, allow_nan=False)
        written.encode()
        if "\\u0000" in written.replace("\\\\", ""):
            raise ValueError("a null character")
        return body


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        return str(operation.view_func.__name__)

    def get_openapi_schema(self, **given: Any) -> Any:
        schema = super().get_openapi_schema(**given)
        own = Refusal.model_json_schema(ref_template="#/components/schemas/{model}")
        schema["components"]["schemas"] |= own.pop("$defs") | {"Refusal": own}
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
        refused = {"description": "It was refused.", "content": content}
        for path, operations in schema["paths"].items():
            for operation in operations.values():
                operation["responses"]["4XX"], operation["tags"] = refused, [path.split("/")[2]]
        return schema


api = _Api(
    title="TaCOMET Lab",
    version=version("tacomet-lab"),
    description=_ABOUT,
    auth=Token(),
    parser=_StorableText(),
    docs_url=None,
    urls_namespace="api",
)


@api.exception_handler(TacometError)
def _refused(request: HttpRequest, error: TacometError) -> HttpResponse:
    """424 is for an outside service that failed."""
    if isinstance(error, Forbidden):
        return refusal(403, str(error))
    lines = (line.partition(": ") for line in str(error).splitlines())
    fields = {name: cause for name, _, cause in lines if cause and name.isidentifier()}
    return refusal(422 if isinstance(error, InputError) else 424, str(error), fields)


@api.exception_handler(ValidationError)
def _misshapen(request: HttpRequest, error: ValidationError) -> HttpResponse:
    fields = {}
    for problem in error.errors:
        where = problem["loc"][2:] if problem["loc"][0] == "body" else problem["loc"][1:]
        fields[".".join(map(str, where)) or "body"] = problem["msg"].removeprefix("Value error, ")
    return refusal(422, "\n".join(map(": ".join, fields.items())), fields)


@api.exception_handler(AuthenticationError)
def _unknown(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    response = refusal(
        401, "Send a token as `Authorization: Bearer TOKEN`. It may be revoked or expired."
    )
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(HttpError)
def _as_told(request: HttpRequest, error: HttpError) -> HttpResponse:
    cause = error.__cause__
    return refusal(error.status_code, str(cause if isinstance(cause, InputError) else error))


@api.exception_handler(Http404)
def _missing(request: HttpRequest, error: Http404) -> HttpResponse:
    return refusal(404, "There is no such thing in this token's project.")
