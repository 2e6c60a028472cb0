"""Reading a reply: the text that it gives, or the reason why it is filtered out."""

import re

from tacomet.building.placeholders import half_width, placeholders, without_placeholders
from tacomet.building.questions import Answer
from tacomet.building.wording import example_events
from tacomet.intervals import seconds_mentioned
from tacomet.languages import Language, has_japanese, readable
from tacomet.quadruples import Quadruple

REASONS = {
    "no_reply": "the service failed on it every time",
    "refused": "the model or its filter refused",
    "cut_off": "the reply was cut off",
    "empty": "the reply was empty",
    "garbled": "it has broken characters",
    "several_sentences": "it is more than one sentence or line",
    "wrong_language": "it is in the wrong language",
    "no_subject": "it is not a statement that begins with X",
    "too_long": "it is too long",
    "names_interval": "it gives the interval away",
    "copies_head": "it repeats the event",
    "copies_example": "it repeats an example of the prompt",
    "commentary": "it adds a remark, a reading or a heading",
    "lost_placeholder": "it lost an X, Y, Z or ___",
    "added_placeholder": "it gained an X, Y, Z or ___",
}

_LONGEST_TAIL = {"en": 200, "ja": 100}
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_LABEL = re.compile(r"\A(?:answer|translation|答え|回答|翻訳|訳)\s*[:：]\s*", re.IGNORECASE)
_WRAPPERS = (('"', '"'), ("“", "”"), ("「", "」"), ("**", "**"), ("`", "`"))
_REFUSAL = re.compile(
    r"\bas an ai\b|\b(?:I|we)(?: cannot| can['’]?t| won['’]t| will not|(?: am|['’]m) "
    r"(?:unable|not able) to) (?:\w+ )?(?:assist|help with|answer|comply|provide|fulfill?|"
    r"translate|determine|predict|generate)|\A(?:I['’]m |I am )?sorry, (?:but|I)\b"
    r"|\Aすみません[、が].*(?:わか|分か)りません"
    r"|申し訳(?:ありません|ございません)が|(?:お答え|お手伝い|回答|翻訳|提供)(?:することは)?でき(?:ません|かね)",
    re.IGNORECASE,
)
_SENTENCE_BREAK = re.compile(
    r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)(?<!\.\w)[.!?] +[A-Z]|[。！？]."
)
_COMMENT_MARKS = (_SENTENCE_BREAK, re.compile("[:：](?![0-9])"), re.compile("[(（]"))
_SPEECH = re.compile('「[^」]{0,1000}」|"[^"]*"|“[^”]{0,1000}”')
_SUBJECT = {
    "en": re.compile(r"X(?:['’]s)? [^\W_]"),
    "ja": re.compile("X[がはのもにをと][^、]|X[がは]、."),
}
_WHEN = {
    "en": r"(?:about )?{time} (?:before|after|later|earlier|ago)(?: this| that)?, ",
    "ja": "(?:この|その)?{time}[前後][にはも]*、?",
}


class Unusable(Exception):
    def __init__(self, reason: str) -> None:
        self.reason = reason  # a key of REASONS


def read_tail(answer: Answer | None, row: Quadruple, language: Language) -> str:
    text = readable(_one_line(answer, chatty=True), language)
    opening = _WHEN[language].format(time=re.escape(row.time))
    text = re.sub(rf"\A{opening}", "", text, flags=re.IGNORECASE)
    text = re.sub(r"\bPerson ?([XYZ])\b", r"\1", text).rstrip(".。 ")
    if _has(_SENTENCE_BREAK, text):
        raise Unusable("several_sentences")
    if not _is_in(language, text):
        raise Unusable("wrong_language")
    if not _SUBJECT[language].match(text) or text.endswith(("?", "？", ":")) or "__" in text:
        raise Unusable("no_subject")
    if len(text) > _LONGEST_TAIL[language]:
        raise Unusable("too_long")
    # An annotator who is asked for the interval must not be able to read it off.
    if row.seconds in seconds_mentioned(text):
        raise Unusable("names_interval")
    if text.casefold() == row.head.casefold():
        raise Unusable("copies_head")
    if text in example_events(language, row.relation):
        raise Unusable("copies_example")
    return text


def read_translation(
    answer: Answer | None, original: str, target: Language, *, chatty: bool
) -> str:
    """`chatty`: it comes from a language model, which may refuse or add words of its own."""
    text = readable(_one_line(answer, chatty=chatty), target)
    if not original.endswith((".", "。")):
        text = text.rstrip(".。 ")
    if not text:
        raise Unusable("empty")
    if not _is_in(target, text):
        raise Unusable("wrong_language")
    if chatty and any(_has(mark, text) and not _has(mark, original) for mark in _COMMENT_MARKS):
        raise Unusable("commentary")
    if placeholders(original) - placeholders(text):
        raise Unusable("lost_placeholder")
    if placeholders(text) - placeholders(original):
        raise Unusable("added_placeholder")
    if len(text) > 40 + (8 if target == "en" else 2) * len(original):
        raise Unusable("too_long")
    return text


def needs_translation(text: str) -> bool:
    return any(map(str.isalpha, without_placeholders(text)))


def _is_in(language: Language, text: str) -> bool:
    if language == "ja":  # full-width punctuation alone is not enough
        return any(character.isalpha() and has_japanese(character) for character in text)
    return not has_japanese(text)


def _has(mark: re.Pattern[str], text: str) -> bool:
    return bool(mark.search(_SPEECH.sub("…", text)))


def _one_line(answer: Answer | None, *, chatty: bool) -> str:
    if answer is None:
        raise Unusable("no_reply")
    text = half_width(_THINKING.sub("", answer.text)).strip()
    if answer.ending == "refused" or (chatty and _REFUSAL.search(text)):
        raise Unusable("refused")
    if answer.ending == "cut_off":
        raise Unusable("cut_off")
    if chatty:
        text = _unwrapped(_LABEL.sub("", text))
    if not text:
        raise Unusable("empty")
    if len(text.splitlines()) > 1:
        raise Unusable("several_sentences")
    if "\ufffd" in text or not "".join(text.split()).isprintable():
        raise Unusable("garbled")
    return text


def _unwrapped(text: str) -> str:
    for left, right in _WRAPPERS:
        inner = text.removeprefix(left).removesuffix(right)
        if len(inner) == len(text) - len(left + right) and right not in inner:
            return inner.strip()
    return text
