from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacomet.errors import InputError
from tacomet.tables import TableFile
from tacomet.trip.babi import BabiStory, Question, read_babi

TEXT = "1 Al ran home.\n2 Where is Al? \thome\t1\n3 Jo hid.\n4 Who hid?\tJo\t3 1\n1 Nobody asks.\n"


def read(text, encoding="utf-8"):
    return read_babi(TableFile("qa.txt", text.encode(encoding)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("change", [("", ""), ("\n", "\r\n\r\n"), ("\t", "    ")])
def test_questions_know_their_place_in_the_story(encoding, change):
    questions = [Question(1, ("where", "is", "al"), "home"), Question(2, ("who", "hid"), "jo")]
    expected = BabiStory([("al", "ran", "home"), ("jo", "hid")], questions)
    assert read(TEXT.replace(*change), encoding) == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Al ran.", "qa.txt: line 1: 'Al ran.' is not a number"),
        ("1 Al ran.\n3 Jo hid.", "line 2: the number 3 neither follows"),
        ("1 Al ran.\n2 Who ran?\t\t1", "line 2: a question needs"),
        ("1 Who ran?\tAl\t1", "line 1: the question comes before"),
        ("1 Al ran.", "there are no questions"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@given(st.integers(0, len(TEXT)), st.text("12a?\t\n .", max_size=6))
def test_a_damaged_file_is_refused_or_gives_whole_questions(place, inserted):
    with suppress(InputError):
        for sentences, questions in read(TEXT[:place] + inserted + TEXT[place:]):
            assert all(0 < q.after <= len(sentences) and q.words and q.answer for q in questions)


def test_each_public_file_has_its_thousand_questions(public_data):
    paths = sorted((public_data / "babi" / "en").glob("*.txt"))
    counts = [sum(len(story.questions) for story in read_babi(TableFile.at(p))) for p in paths]
    assert counts == [1000] * 6
