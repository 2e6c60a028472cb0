from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from tacomet.overlap import draw_overlap


def named(start, stop):
    return {str(number) for number in range(start, stop)}


@given(
    st.lists(st.tuples(st.integers(0, 400), st.integers(1, 400)), min_size=1, max_size=4),
    st.floats(0.05, 1),
    st.integers(0, 100),
)
def test_it_holds_the_share_and_fifty_of_each_system(spans, share, seed):
    systems = [named(start, start + length) for start, length in spans]
    old = set().union(*systems)
    drawn = draw_overlap([old], systems, share, seed)
    assert drawn <= old
    assert len(drawn) >= share * len(old) - 1e-6
    assert all(len(drawn & items) >= min(50, len(items)) for items in systems)


def test_the_items_of_a_small_system_are_no_likelier_than_the_rest():
    small, large = named(0, 150), named(150, 600)
    times = Counter()
    for seed in range(60):
        drawn = draw_overlap([small | large], [small, large], 0.2, seed)
        times.update(small=len(drawn & small) / 150, large=len(drawn & large) / 450)
    assert abs(times["small"] - times["large"]) / 60 < 0.02


def test_a_few_shared_items_do_not_have_everything_asked_again():
    first, second = named(0, 1000), named(1000, 2000)
    old, later, new = first | {"1000"}, second | {"0"}, named(1999, 3000)
    drawn = draw_overlap([first, second], [old, later, new], 0.2, seed=0)
    assert (len(drawn & first), len(drawn & second)) == (200, 200)
