"""Dawid-Skene and the model of bias and noise."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from real_crowds import SETS, with_truth
from simulated_crowds import large_crowd

from tacomet.errors import InputError
from tacomet.stats.annotator_model import bias_and_noise
from tacomet.stats.ballots import NO_LABEL, Ballots, likeliest, majorities
from tacomet.stats.dawid_skene import dawid_skene
from tacomet.stats.labels import majority_label

triples = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 4), st.integers(0, 2)), min_size=1)


def chances(ballots):
    return dawid_skene(*ballots[:3], n_items=ballots.n_items, n_classes=ballots.n_classes)


def crowd_kit(ballots):
    import pandas
    from crowdkit.aggregation import DawidSkene

    table = pandas.DataFrame(dict(zip(("task", "worker", "label"), ballots[:3], strict=True)))
    return DawidSkene().fit_predict(table).sort_index().to_numpy()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SETS)
def test_dawid_skene_is_as_accurate_as_crowd_kit(public_data, name):
    ballots, truth = with_truth(name)
    ours, theirs = likeliest(chances(ballots)), crowd_kit(ballots)
    assert (ours == truth).sum() >= (theirs == truth).sum()
    assert (ours == theirs).mean() > 0.98


def test_dawid_skene_beats_the_majority_in_a_mixed_crowd():
    ballots, truth = large_crowd(200_000, 3)
    found = chances(ballots)
    right = np.mean(likeliest(found) == truth)
    assert right > np.mean(majorities(ballots) == truth) + 0.03


@settings(max_examples=50, deadline=None)
@given(triples)
def test_labels_do_not_depend_on_the_order_of_answers_or_classes(rows):
    items, annotators, answers = np.array(rows).T
    ballots = Ballots(items, annotators, answers, 7, 3)
    found = chances(ballots)
    turned = chances(Ballots(items[::-1], 4 - annotators[::-1], 2 - answers[::-1], 7, 3))
    answered = np.isin(np.arange(7), items)
    assert np.isnan(found[~answered]).all()
    assert found[answered].sum(axis=1) == pytest.approx(1)
    assert found[answered] == pytest.approx(turned[answered, ::-1], abs=0.02)
    for item, label in enumerate(majorities(ballots)):
        plain = majority_label(answers[items == item].tolist()) if answered[item] else None
        assert label == (NO_LABEL if plain is None else plain)


def test_dawid_skene_keeps_a_tie_and_refuses_what_would_not_fit():
    assert likeliest(dawid_skene([0, 0], [0, 1], [0, 1], n_items=1, n_classes=2)) == [NO_LABEL]
    assert np.isnan(dawid_skene([], [], [], n_items=2, n_classes=2)).all()
    with pytest.raises(InputError, match="at most 200"):
        dawid_skene([0], [0], [0], n_items=1, n_classes=201)
    with pytest.raises(InputError, match="the limit is 25,000,000"):
        dawid_skene([0], [0], [0], n_items=10**6, n_classes=100)


def rated(n_items, n_annotators, noise_spread):
    random = np.random.default_rng(0)
    items = np.repeat(np.arange(n_items), 5)
    who = np.concatenate([random.choice(n_annotators, 5, replace=False) for _ in range(n_items)])
    level, bias = random.normal(8, 2, n_items), random.normal(0, 0.8, n_annotators)
    noise = np.exp(random.normal(0, noise_spread, n_annotators))
    values = level[items] + random.normal(bias[who], noise[who])
    return items, who, values, level, bias, noise


def test_bias_and_noise_are_recovered():
    items, who, values, _, bias, noise = rated(3000, 30, 0.5)
    model = bias_and_noise(items, who, values, n_items=3000)
    assert model.bias == pytest.approx(bias - bias.mean(), abs=0.25)
    assert model.noise == pytest.approx(noise, rel=0.2)


@pytest.mark.parametrize(("n_annotators", "gain"), [(20, 0.7), (1500, 0.9)])
def test_labels_beat_the_mean_even_with_few_answers_each(n_annotators, gain):
    items, who, values, level, *_ = rated(1000, n_annotators, 0.5)
    labels = bias_and_noise(items, who, values, n_items=1000).labels
    assert np.std(labels - level) < gain * np.std(values.reshape(-1, 5).mean(axis=1) - level)


def test_the_model_agrees_with_weighted_least_squares():
    from statsmodels.regression.linear_model import WLS

    items, who, values, *_ = rated(300, 8, 0.4)
    model = bias_and_noise(items, who, values, n_items=300)
    effects = np.eye(8)[who][:, 1:] - (who == 0)[:, None]  # biases that sum to zero
    fit = WLS(values, np.hstack([np.eye(300)[items], effects]), model.noise[who] ** -2).fit()
    assert model.labels == pytest.approx(fit.params[:300], abs=0.03)
    assert model.bias[1:] == pytest.approx(fit.params[300:], abs=0.05)


@settings(max_examples=50, deadline=None)
@given(triples)
def test_labels_follow_a_change_of_unit(rows):
    items, who, values = np.array(rows).T
    labels = bias_and_noise(items, who, values, n_items=7).labels
    moved = bias_and_noise(items, who, 60 * values + 7, n_items=7).labels
    assert (np.isnan(labels) == ~np.isin(np.arange(7), items)).all()
    assert moved == pytest.approx(60 * labels + 7, nan_ok=True, abs=1e-3)
