"""Finding the people and things in an English sentence, where nobody has named them.

TRIP's sentences are plain ("Tom put the cold milk in the fridge"), so the words between function
words are nearly always a verb or a noun phrase, and what comes before them tells which.
"""

import re

from tacomet.trip.pairs import MOST_ENTITIES


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DETERMINERS = _words(
    "a an the his her their its my our your some any another each every this these those both all "
    "no one two three four five six few several more other"
)
_PREPOSITIONS = _words(
    "about above across after against along around at away back before behind below beside between "
    "by down during for from in inside into like near next of off on onto out outside over through "
    "together toward towards under up upon with without"
)
_BEFORE_A_VERB = _words(
    "he she it they we i you who which that then to not was were is are be been had has have did "
    "does could would can will should couldn't didn't wasn't"
)
_JOINING = _words("and or but so because while when until as if since where")
_IGNORED = _words(
    "him them me us himself herself itself themselves there here again also very too now just "
    "still already later first finally mr mrs ms dr"
)
_TOKEN = re.compile(r"\w+(?:[-'’]\w+)*|[^\w\s]")
_POSSESSIVE = re.compile(r"['’]s$")
_MARKED = re.compile(r"\[([^\[\]]*)\]")


def find_entities(sentence: str) -> tuple[str, ...]:
    """People keep their capital, by which the attributes that apply to them are known."""
    phrases: list[list[str]] = [[]]
    expects = "subject"  # or "verb", or "noun"
    is_determined = False  # after "the", even "washing" and "jelly" belong to a noun phrase
    for token in _TOKEN.findall(sentence):
        word = token.lower()
        if word in _DETERMINERS:
            is_determined = True
            expects = "noun" if expects == "verb" else expects
        elif word in _PREPOSITIONS:
            expects = "noun"
        elif word in _BEFORE_A_VERB or word in _JOINING or word == ",":
            expects = "verb"
        elif (
            word in _IGNORED
            or not word[0].isalpha()
            or (expects == "verb" and word.endswith("ly") and token.islower())
        ):
            pass
        elif token.istitle() or _POSSESSIVE.search(token):
            phrases.append([_POSSESSIVE.sub("", token)])
            expects = "noun" if _POSSESSIVE.search(token) or expects == "noun" else "verb"
        elif expects == "verb" or (phrases[-1] and _is_past(word)):
            expects = "noun"
        elif is_determined or not word.endswith(("ly", "ing")):
            phrases[-1].append(token)
            is_determined = False
            continue
        phrases.append([])
    found = dict.fromkeys(" ".join(phrase) for phrase in phrases if phrase)
    return tuple(sorted(list(found)[:MOST_ENTITIES]))


def _is_past(word: str) -> bool:
    return word.endswith("ed") and len(word) > 4


def unmarked(typed: str) -> tuple[str, tuple[str, ...]]:
    """A sentence and its entities: those in [brackets] or, if there are none, those found."""
    sentence = " ".join(_MARKED.sub(r"\1", typed).split())
    marked = {" ".join(name.split()) for name in _MARKED.findall(typed)} - {""}
    return sentence, tuple(sorted(marked)) or find_entities(sentence)
