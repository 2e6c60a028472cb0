import pytest
import torch
from torch import nn

from models_ml.trip.loop import Plan, fit, shuffled_batches
from tacomet.errors import TacometError


def moved(plan, steps):
    """Under a gradient of 1, how far SGD moves each of two weights: the sum of their rates."""
    network = nn.ParameterDict({"body": torch.zeros(1), "head": torch.zeros(1)})
    fit(network, range(steps), lambda _: iter([-w.sum() for w in network.values()]), plan)
    return [weight.item() for weight in network.values()]


def test_each_group_follows_the_schedule_from_its_own_rate():
    plan = Plan(learning_rate=1, rates={"bo": 0.1}, optimizer="sgd", warmup=0.5, largest_norm=9)
    shares = 1 / 2 + 1 + 1 + 1 / 2
    assert moved(plan, 4) == pytest.approx([0.1 * shares, shares])


def test_the_gradient_is_clipped():
    plan = Plan(learning_rate=1, optimizer="sgd", decays=False)
    assert moved(plan, 3) == pytest.approx([3 / 2**0.5] * 2)


def test_a_loss_that_diverges_stops_the_run():
    network = nn.Linear(1, 1)
    with pytest.raises(TacometError, match="diverged at step 2"):
        fit(network, [1, torch.nan], lambda x: network.bias.sum() * x, Plan(learning_rate=0.1))


def test_each_epoch_has_each_item_once_in_its_own_order():
    order = [item for batch in shuffled_batches(range(10), 4, epochs=2, seed=0) for item in batch]
    assert sorted(order[:10]) == sorted(order[10:]) == list(range(10))
    assert order[:10] != order[10:]
