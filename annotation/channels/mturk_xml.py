"""MTurk's XML: the two kinds of question, and an assignment's answers."""

import re
import sys
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from tacomet.errors import InputError

LARGEST_QUESTION_BYTES = 65_535
_SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PAST_THE_BMP = re.compile("[\U00010000-\U0010ffff]")  # MTurk refuses these
_ITEMS = re.compile(r"<!-- items: ([0-9a-f ]*) -->\s*\Z")
_REFERENCES = re.compile("(?:&#(?:[0-9]{1,7}|x[0-9a-fA-F]{1,6});)+")


def external_question(url: str) -> str:
    return (
        f'<ExternalQuestion xmlns="{_SCHEMAS}2006-07-14/ExternalQuestion.xsd">'
        f"<ExternalURL>{escape(url)}</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>"
    )


def within_the_bmp(page: str) -> str:
    return _PAST_THE_BMP.sub(lambda found: f"&#{ord(found[0])};", page)


def html_question(page: str) -> str:
    page = within_the_bmp(_NOT_XML.sub("", page))
    return (
        f'<HTMLQuestion xmlns="{_SCHEMAS}2011-11-11/HTMLQuestion.xsd"><HTMLContent>'
        f"<![CDATA[{page.replace(']]>', ']]]]><![CDATA[>')}]]>"
        "</HTMLContent><FrameHeight>0</FrameHeight></HTMLQuestion>"
    )


def naming(page: str, items: Sequence[str]) -> str:
    """So that a HIT's answers can be placed even if our own row for it is lost."""
    return f"{page}<!-- items: {' '.join(items)} -->"


def terms_in(question: str) -> tuple[str, list[str]]:
    """A hosted page's address, or else the items that `naming` has put in."""
    root = ElementTree.fromstring(question)
    named = _ITEMS.search(root.findtext("{*}HTMLContent", ""))
    return root.findtext("{*}ExternalURL", ""), named[1].split() if named else []


def check_size(question: str) -> None:
    if len(question.encode()) > LARGEST_QUESTION_BYTES:
        raise InputError(
            "items_per_task: the page would pass MTurk's 64 KB; ask for fewer or, "
            "if the texts are long, use a hosted page"
        )


def _allowed_references(run: re.Match[str]) -> str:
    """Free text can hold a control character, or an emoji as two halves, and XML allows neither."""
    codes = [int(n[1:], 16) if n[0] == "x" else int(n) for n in re.findall(r"#(\w+)", run[0])]
    halves = "".join(chr(code) for code in codes if code <= sys.maxunicode)
    text = halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return "".join(f"&#{ord(character)};" for character in _NOT_XML.sub("", text))


def answer_fields(xml: str | None) -> dict[str, str]:
    """An empty or damaged answer has no fields, and its task is then held for review."""
    xml = _REFERENCES.sub(_allowed_references, _NOT_XML.sub("", xml or ""))
    try:
        answers = ElementTree.fromstring(xml).iterfind("{*}Answer")
    except ElementTree.ParseError:
        return {}
    return {
        answer.findtext("{*}QuestionIdentifier", ""): answer.findtext("{*}FreeText", "")
        for answer in answers
    }
