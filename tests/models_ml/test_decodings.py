from collections import Counter

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from models_ml.causal import CausalModel
from models_ml.checkpoints import Checkpoint
from models_ml.choosing import Draft, choose, with_rivals
from models_ml.finetune import finetune
from models_ml.generate import generate
from tacomet.errors import InputError
from tacomet.options import GenerateOptions, TrainOptions
from tacomet.progress import Interrupted
from tacomet.prompts import FORMATS
from tacomet.quadruples import make_quadruple
from tests.models_ml.test_training import StopsAt
from tests.support.samples import TRAIN_FILE, rows_in
from tests.support.tiny_models import save_causal

ROWS = rows_in(TRAIN_FILE)[:60]
DECODINGS = {
    "beam": {"samples": 2, "beams": 3},
    "nucleus": {"samples": 2},
    "contrastive": {"contrast": 20},
}


def settings(decoding, **more):
    common = {"decoding": decoding, "max_new_tokens": 8, "precision": "fp32"}
    return GenerateOptions(**common | DECODINGS.get(decoding, {}) | more)


@pytest.fixture(scope="module", params=["gpt2", "bloom"])  # with slots, and without
def trained(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    model = CausalModel(save_causal(request.param, folder / "base"))
    finetune(model, ROWS, TrainOptions(epochs=20, learning_rate=2e-2, precision="fp32"))
    model.save(folder / "trained")
    return str(folder / "trained")


def stock(source):
    return (
        transformers.AutoModelForCausalLM.from_pretrained(source),
        transformers.AutoTokenizer.from_pretrained(source),
    )


@pytest.mark.parametrize("decoding", DECODINGS)
def test_a_row_depends_on_no_other_row_and_survives_a_resume(trained, decoding, tmp_path):
    model, options = CausalModel(trained), settings(decoding)
    checkpoint = Checkpoint(tmp_path / "checkpoint.pt")
    with pytest.raises(Interrupted):
        generate(model, ROWS, options, StopsAt(31), checkpoint)
    together = generate(model, ROWS, options, None, checkpoint).tails
    each = options.samples
    assert len(together) == each * len(ROWS)
    for index in range(0, len(ROWS), 7):
        alone = generate(model, [ROWS[index]], options).tails
        assert alone == together[index * each : (index + 1) * each]


@torch.no_grad()
def test_contrastive_decoding_follows_its_formula(trained):
    network, tokenizer = stock(trained)
    options = settings("contrastive")

    def by_hand(row):
        prompts, new = [tokenizer.encode(FORMATS["paper"].prompt(r)) for r in with_rivals(row)], []
        belief = [1 / len(prompts)] * len(prompts)
        while len(new) < 8 and tokenizer.eos_token_id not in new:
            chances = [network(torch.tensor([p + new])).logits[0, -1].softmax(-1) for p in prompts]
            own, joint = chances[0], [b * c for b, c in zip(belief, chances, strict=True)]
            score = own.log() + 20 * (joint[0] / sum(joint)).log()
            allowed = (own >= options.plausible * own.max()).nonzero()[:, 0]
            new.append(allowed[score[allowed].argmax()].item())
            belief = [(part / sum(joint))[new[-1]] for part in joint]
        return tokenizer.decode(new, skip_special_tokens=True).strip()

    model = CausalModel(trained)
    ours = generate(model, ROWS, options).tails
    greedy = generate(model, ROWS, settings("greedy")).tails
    assert ours[::5] == [by_hand(row) for row in ROWS[::5]]
    assert ours[::5] != greedy[::5]
    assert generate(model, ROWS, settings("contrastive", contrast=0)).tails == greedy


@pytest.mark.parametrize(
    ("beams", "samples", "limit"), [(3, 2, 8), (2, 1, 20), (7, 7, 14), (4, 4, 1)]
)
def test_beams_are_stocks(trained, beams, samples, limit):
    (network, tokenizer), rows, expected = stock(trained), ROWS[:36:2], []
    for row in rows:
        inputs = torch.tensor([tokenizer.encode(FORMATS["paper"].prompt(row))])
        found = network.generate(
            inputs, num_beams=beams, num_return_sequences=samples, max_new_tokens=limit
        )
        expected += tokenizer.batch_decode(found[:, inputs.shape[1] :], skip_special_tokens=True)
    options = settings("beam", beams=beams, samples=samples, max_new_tokens=limit)
    assert generate(CausalModel(trained), rows, options).tails == [t.strip() for t in expected]


def test_the_seed_and_the_samples_number_decide_a_sample(trained):
    model = CausalModel(trained)
    first, other = (generate(model, ROWS, settings("nucleus", seed=s)).tails for s in (0, 1))
    assert first != other
    assert first[::2] != first[1::2]
    assert first[::2] == generate(model, ROWS, settings("nucleus", samples=1)).tails


@pytest.mark.parametrize(
    ("top_p", "temperature", "shares"),
    [
        (1, 1, [0.1, 0.5, 0.15, 0.25]),
        (0.7, 1, [0, 2 / 3, 0, 1 / 3]),
        (0.4, 1, [0, 1, 0, 0]),
        (0.8, 0.5, [0, 0.8, 0, 0.2]),
    ],
)
def test_nucleus_sampling_draws_from_the_nucleus_in_proportion(top_p, temperature, shares):
    logits = torch.tensor([[0.1, 0.5, 0.15, 0.25]] * 4000).log()
    drafts = [Draft((((1,),), number), []) for number in range(4000)]
    drawn = Counter(
        choose(logits, drafts, settings("nucleus", top_p=top_p, temperature=temperature))
    )
    assert [drawn[token] / 4000 for token in range(4)] == pytest.approx(shares, abs=0.025)
    assert set(drawn) == {token for token, share in enumerate(shares) if share}


@given(st.integers(1, 10**8), st.sampled_from(["{} seconds", "{}秒"]))
def test_rivals_are_other_intervals_in_the_rows_language(seconds, spelling):
    row = make_quadruple("X runs", "xNeed", spelling.format(seconds), "")
    own, *rivals = with_rivals(row)
    assert own == row
    assert len({r.seconds for r in (row, *rivals)}) == 1 + len(rivals)
    for rival in rivals:
        assert rival == make_quadruple("X runs", "xNeed", rival.time, "")
        assert rival.time.isascii() == spelling.isascii()


@pytest.mark.parametrize(
    ("given_options", "cause"),
    [
        ({"samples": 2}, "samples: this needs beam or nucleus"),
        ({"decoding": "beam", "top_p": 0.5}, "top_p: this needs nucleus"),
        ({"decoding": "beam", "samples": 6}, "5 beams give at most 5"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(given_options, cause):
    with pytest.raises(InputError, match=cause):
        GenerateOptions.checked(given_options)
