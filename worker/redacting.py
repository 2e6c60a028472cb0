"""Taking secrets out of text that is about to be logged, stored or shown."""

import os
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from django.conf import settings

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
_WEBHOOK_NAME = re.compile(r"TACOMET_WEBHOOK_\w+_URL")
_LOGIN = re.compile(r"[\w+]+://([^:/]*):(.+)@")
_SHORTEST, _SHORTEST_INSIDE_A_WORD = 4, 12  # or "1" as a key would spoil every number

_REST = r"""[^\s"'<>]"""
# Each shape's first group stays, so that the reader still learns what kind of thing it was.
_SHAPES = [
    re.compile(shape)
    for shape in (
        r"(://[^\s:/]{0,200}:)[^\s/]{1,500}(?=@)",  # a password in an address
        # The pages whose address is all that admits a person.
        rf"((?:/|%2F)(?:task|paid|hooks|sign-in|join|reset)(?:/|%2F))(?!\w+\.py\b){_REST}*[\w/=-]",
        rf"(\S\?)[\w.%-]+={_REST}*",  # a query, which may hold a signature or a person's id
        r"(\w[.:])[\w-]{43}(?![\w-])",  # one of Django's signatures
        r"\b(tacomet_|hf_|sk-)(?=[a-z_-]{0,200}[A-Z\d])[\w-]{32,}",  # tokens with a prefix
        r"""((?i:authorization)['"]?[:,] b?['"]?|Bearer (?=\S{16}))[^'"\n]+""",
        rf"\b((?:password|secret|tacomet_(?:session|csrf|annotator))=)(?:'[^']*'|{_REST}+)",
        r"(DETAIL:  (?:Key \([^)]*\)=|Failing row contains )).*",  # PostgreSQL quotes the row
    )
]


def redact(text: str) -> str:
    """Without this installation's secrets, or anything that is shaped like one."""
    spellings = {
        spelling
        for secret in _secrets()
        for spelling in (
            secret,
            unquote(secret),
            quote(os.fsencode(secret), ""),
            repr(secret)[1:-1],
        )
        if len(spelling) >= _SHORTEST
    }
    for secret in sorted(spellings, key=len, reverse=True):
        if len(secret) >= _SHORTEST_INSIDE_A_WORD:
            text = text.replace(secret, HIDDEN)
        elif secret in text:
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", HIDDEN, text)
    for shape in _SHAPES:
        text = shape.sub(rf"\1{HIDDEN}", text)
    return text


def _secrets() -> Iterator[str]:
    """Every setting comes from the environment, but for a secret key that was made in the home."""
    if settings.configured:
        yield from map(str, (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS))
    for name, value in list(os.environ.items()):
        value = value.strip()
        if _SECRET_NAME.search(name):
            yield value
        elif name == "OPENAI_CUSTOM_HEADERS":
            yield from (line.partition(":")[2].strip() for line in value.splitlines())
        elif _WEBHOOK_NAME.fullmatch(name):  # whoever knows the address can post to the chat
            yield value
            if len(path := value.partition("://")[2].partition("/")[2]) >= _SHORTEST_INSIDE_A_WORD:
                yield path
        if (login := _LOGIN.match(value)) and login[1] != login[2]:
            yield login[2]
            yield from re.split(r"[/?#@]", login[2])  # unescaped, a parser's error quotes a piece
