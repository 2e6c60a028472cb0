"""Texts that look the same are one text, spelled as it was first written."""

import unicodedata
from collections.abc import Iterable

_UNSEEN = str.maketrans("\xa0\u2007\u202f", "   ", "\u200b\u2060\ufeff")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF10, 0xFF5B) if chr(code).isalnum()}


class Spellings:
    """No-break spaces, invisible marks and the way an accent is encoded make no difference.

    Among `names`, such as ids, nor does the width of letters and digits.
    """

    def __init__(self, known: Iterable[str] = (), *, names: bool = False) -> None:
        self._alike = _UNSEEN | _FULL_WIDTH if names else _UNSEEN
        self._first = {self._look(text): text for text in known}

    def __call__(self, text: str) -> str:
        return self._first.setdefault(self._look(text), text)

    def _look(self, text: str) -> str:
        if text.isascii():
            return text
        return unicodedata.normalize("NFC", text.translate(self._alike)).strip()
