import json
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from real_crowds import SETS, with_truth
from simulated_crowds import simulate

from tacomet.stats.adaptive import Crowd, answers_surely_needed, fit_crowd, majority_is_settled
from tacomet.stats.ballots import Ballots, majorities
from tacomet.stats.labels import majority_label
from tacomet.stats.replay import majority_accuracies, replay_exact, replay_strong


@settings(max_examples=100, deadline=None)
@given(st.lists(st.integers(0, 2), max_size=6), st.integers(1, 6))
def test_the_exact_rule_agrees_with_trying_every_future(held, quota):
    def futures(answers, length):
        return ([*answers, *more] for more in product(range(3), repeat=length))

    def is_certain(answers):
        ends = futures(answers, max(0, quota - len(answers)))
        return len(set(map(majority_label, ends))) == 1

    fewest = next(n for n in range(quota + 1) if any(map(is_certain, futures(held, n))))
    counts = Counter(held).values()
    assert answers_surely_needed(counts, quota) == fewest
    assert majority_is_settled(counts, quota) == (fewest == 0)


def test_an_exact_replay_gives_the_majority_of_the_first_five_for_less():
    ballots, _ = simulate("mixed", "open", 1)
    labels, bought = replay_exact(ballots, 5)
    first_five = ballots.at(np.flatnonzero(np.arange(len(ballots.items)) % 10 < 5))
    assert (labels == majorities(first_five)).all()
    assert 3 <= len(bought) / ballots.n_items < 4.5


def two_experts_and_a_guesser():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=200)
    answers = np.column_stack([truth, truth, random.integers(2, size=200)]).ravel()
    items, annotators = np.repeat(np.arange(200) * 7, 3), np.tile([901, 5, 77], 200)
    return fit_crowd(items, annotators, answers, n_classes=2, most=5)


def test_a_record_counts_and_survives_json():
    crowd = Crowd.from_json(json.loads(json.dumps(two_experts_and_a_guesser().as_json())))
    assert crowd == two_experts_and_a_guesser()
    assert crowd.verdict([(901, 1), (77, 0)]).label == 1
    assert crowd.verdict([(901, 1), (5, 1)]).settled
    assert crowd.verdict([(901, 1), (5, 0)]).needed == 1
    assert crowd.verdict([(901, 1)]).needed == 1  # however good they are
    assert crowd.verdict([(n, n % 2) for n in range(10, 15)]).settled
    assert [crowd.is_stale(n) for n in (599, 600, 650, 661)] == [True, False, False, True]


@pytest.mark.parametrize("n_classes", [2, 10])
@pytest.mark.parametrize("most", [1, 2, 3, 5, 9])
def test_with_nothing_known_a_disagreement_gets_another_answer(n_classes, most):
    crowd = fit_crowd([], [], [], n_classes=n_classes, most=most)
    assert crowd.verdict([]) == (None, pytest.approx(1 / n_classes), min(2, most))
    split = crowd.verdict([(1, 0), (2, 1)])
    assert (split.label, split.settled) == (None, most <= 2)


def test_a_replay_cannot_see_what_it_has_not_bought():
    ballots, _ = simulate("spammers", "shuffled", 0)
    labels, bought = replay_strong(ballots, 5)
    unseen = ~np.isin(np.arange(len(ballots.items)), bought)
    changed = ballots._replace(
        annotators=np.where(unseen, 0, ballots.annotators),
        answers=np.where(unseen, 0, ballots.answers),
    )
    again = replay_strong(changed, 5)
    assert (labels.tolist(), bought.tolist()) == (again.labels.tolist(), again.bought.tolist())
    for item in range(ballots.n_items):
        passed = unseen[ballots.items == item].tolist()
        assert passed == sorted(passed)  # it pays for every row until the item closes
        assert 2 <= passed.count(False) <= 5


@pytest.mark.parametrize("name", SETS)
def test_real_crowds_keep_their_accuracy_for_about_half_the_answers(public_data, name):
    ballots, truth = with_truth(name)
    labels, bought = replay_strong(ballots, 5)
    assert len(bought) / ballots.n_items <= 2.7
    majority, _ = majority_accuracies(ballots, truth, 5, most_draws=1)
    assert np.mean(labels == truth) >= majority - 0.02


def test_the_majority_to_beat_draws_lots_for_a_tie():
    answers = np.array([1, 0, 1, 1, 0, 0, 0, 0])
    ballots = Ballots(np.repeat([0, 1], 4), np.tile(np.arange(4), 2), answers, 2, 2)
    first, at_random = majority_accuracies(ballots, np.array([1, 0]), 2)
    assert (first, at_random) == (0.75, pytest.approx((0.75 + 1) / 2, abs=0.03))


def test_a_careless_first_annotator_is_not_believed_over_a_good_second():
    crowd, truth = simulate("spammers", "panel by annotator", 102)
    assert (crowd.answers[crowd.annotators == 0] == truth).mean() < 0.5
    assert (replay_strong(crowd, 5).labels == truth).mean() > 0.93


def test_a_crowd_that_leans_to_one_answer_keeps_its_accuracy_in_any_order(public_data):
    ballots, truth = with_truth("duck")
    random, gains = np.random.default_rng(7), []
    for _ in range(12):
        shuffled = ballots.at(random.permutation(len(ballots.items)))
        majority, _ = majority_accuracies(shuffled, truth, 5, most_draws=1)
        gains.append(np.mean(replay_strong(shuffled, 5).labels == truth) - majority)
    assert np.mean(gains) >= -0.03  # the target, and the chance of so few orders
