"""Just enough English grammar to give a verb phrase the subject X."""

import re
from collections.abc import Iterable

_IRREGULAR = {"be": "is", "have": "has", "do": "does", "go": "goes", "quiz": "quizzes"}
_COMMON = (
    "ask be become buy call come cry do drink drive eat feel find gain get give go have hear keep "
    "know laugh learn leave look lose make meet pay put read receive run say see sit sleep smile "
    "spend take talk tell think try use wait walk want wear win write"
)
# Words that follow "to", or open a tail, and are more often something else than a verb.
_NOT_VERBS = (
    "a an the this that some any no not of to at in on for with and or his her their its my your "
    "him them it he she they x y z person people someone something always never also first just "
    "already often well been got had was were is are has went made done born can will"
)
_NOUNS_AS_WELL = "arm back body eye face finger foot hair hand head heart leg mouth skin tear"
_VERBS_IN_LY = ("apply", "reply", "rely", "fly", "supply", "comply", "multiply", "bully", "rally")
_LONGEST_WORD = 200
_INFLECTED = re.compile(r".*[aeiouy].*(?:ing|[^e]ed)|.*[^su]s|.*ly")


def third_person(verb: str) -> str:
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    if re.search("(?:s|sh|ch|x|z|[^o]o)$", verb):
        return f"{verb}es"
    return f"{verb[:-1]}ies" if re.search("[^aeiou]y$", verb) else f"{verb}s"


def could_be_infinitive(word: str) -> bool:
    is_word = word.isascii() and word.isalpha() and len(word) <= _LONGEST_WORD
    if not is_word or word in _NOT_VERBS.split():
        return False
    return word in _VERBS_IN_LY or not _INFLECTED.fullmatch(word)


class Verbs:
    """The verbs that a graph itself shows: the words after "to" at the start of its tails."""

    def __init__(self, texts: Iterable[str]) -> None:
        openings = (text.lower().split(maxsplit=2) for text in texts)
        after_to = {words[1] for words in openings if len(words) > 1 and words[0] == "to"}
        self.infinitives = {*filter(could_be_infinitive, after_to), *_COMMON.split()}
        sure = self.infinitives.difference(_NOUNS_AS_WELL.split())  # "eyes burn", "hands shake"
        self._agreeing = {form: third_person(v) for v in sure for form in (v, third_person(v))}

    def agreeing(self, word: str) -> str | None:
        """`gets` for `get` or `gets`, and None for a word that is not known to be a verb."""
        return self._agreeing.get(word)
