"""What differs between English and Japanese text."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

Language = Literal["en", "ja"]
LANGUAGES: dict[Language, str] = {"en": "English", "ja": "Japanese"}

JAPANESE = "\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f"  # ranges for a character class
_JAPANESE_CHARACTER = re.compile(f"[{JAPANESE}]")
_WORD_GAP = re.compile(f"(?<=[{JAPANESE}]) +| +(?=[{JAPANESE}])")
_LOOSE_MARK = re.compile(r"(?<=\w) ([-.]) (?=\w)")  # Juman++ writes Wi - Fi


def has_japanese(text: str) -> bool:
    return bool(_JAPANESE_CHARACTER.search(text))


def folded(text: str) -> str:
    """Equal for texts that differ only in letter case or character width."""
    return unicodedata.normalize("NFKC", text).casefold()


def guess_language(texts: Sequence[str]) -> Language:
    return "ja" if 2 * sum(map(has_japanese, texts)) > len(texts) else "en"


@lru_cache(maxsize=64)  # the rows of a head come together
def readable(text: str, language: str) -> str:
    """Text as a reader sees it: single spaces, and Japanese without its word splits."""
    spaced = " ".join(text.split())
    if language != "ja" or not has_japanese(spaced):
        return spaced
    return _LOOSE_MARK.sub(r"\1", _WORD_GAP.sub("", spaced))
