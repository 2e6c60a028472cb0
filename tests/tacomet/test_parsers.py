"""Whatever a parser is given, it gives a result or an InputError."""

from contextlib import suppress

import pytest
from hypothesis import given, note
from hypothesis import strategies as st

from tacomet.errors import InputError
from tests.tacomet.parsers import PARSERS, PIECES, WAYS, spoiled

pytestmark = [pytest.mark.any_database, pytest.mark.filterwarnings("error::RuntimeWarning")]

_PLACES = st.integers(0, 1000).map(lambda n: n / 1000)
_EDITS = st.lists(st.tuples(st.sampled_from(WAYS), _PLACES, st.sampled_from(PIECES)), max_size=4)


@pytest.mark.parametrize("name", PARSERS)
def test_the_samples_are_sound(name):
    parse, samples = PARSERS[name]
    for sample in samples:
        parse(sample)


@pytest.mark.parametrize("name", PARSERS)
@given(edits=_EDITS)
def test_a_spoiled_sample_is_read_or_refused(name, edits):
    parse, samples = PARSERS[name]
    for sample in samples[:4]:
        note(repr(text := spoiled(sample, edits)))
        with suppress(InputError):
            parse(text)
