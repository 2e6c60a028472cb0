import shutil
from functools import partial

import pytest
import torch
import transformers
from torch.nn.functional import one_hot
from trip_plain import plain_loss, stock_encode

from models_ml.checkpoints import Checkpoint
from models_ml.hardware import OutOfMemory
from models_ml.trip import comet, entnet, pipeline, systems, tiered
from models_ml.trip.encoders import BidirectionalEncoder
from models_ml.trip.grid import gold_conflicts, gold_states
from models_ml.trip.loop import fit
from models_ml.trip.tiers import LOGITS, Reading, decide, pair_loss
from tacomet.errors import InputError
from tacomet.progress import Interrupted, Unwatched
from tacomet.tables import TableFile
from tacomet.trip import ATTRIBUTES, Problem, Story, gold_prediction, score, trip_options
from tests.models_ml.tiered_samples import EXAMPLES, GOALS_AND_STEPS, PROBLEMS
from tests.support.tiny_models import save_causal

DESIGNS = {
    "tiered": tiered.design,
    "comet": comet.design,
    "entnet": entnet.design,
    "entnet-shared": entnet.design,
}
WIKIHOW = TableFile("steps.csv", GOALS_AND_STEPS.encode())


@pytest.fixture(autouse=True)
def on_cpu(request, monkeypatch):
    if "cuda" not in request.keywords:
        monkeypatch.setattr("models_ml.hardware.best_device", lambda: torch.device("cpu"))


@pytest.fixture
def base_of(tiny_encoder, tiny_gpt2):
    return lambda variant: tiny_gpt2 if variant == "comet" else tiny_encoder


def small(variant, **given):
    return trip_options(variant, {"epochs": 1, "detector_layers": 1, "precision": "fp32"} | given)


def gradients(network, loss):
    network.zero_grad()
    loss.backward()
    return {name: weight.grad for name, weight in network.named_parameters()}


def assert_same_as_plain(network, options, encode):
    weights = options.loss_weights
    ours = sum(pipeline.losses(network.eval(), EXAMPLES, options))
    each = [
        plain_loss(encode, network.states, network.detector, e, weights, (5, 5)) for e in EXAMPLES
    ]
    theirs = sum(each) / len(each)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        gradients(network, ours), gradients(network, theirs), atol=2e-6, rtol=1e-3
    )


def other_encoder(architecture, tiny_encoder, folder, **settings):
    shutil.copytree(tiny_encoder, folder, dirs_exist_ok=True)
    size = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    size |= {"intermediate_size": 64, "hidden_dim": 64}
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=600, pad_token_id=1, **size | settings
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("architecture", ["roberta", "bert", "distilbert"])
def test_encoding_each_input_once_gives_the_plain_loss_and_gradients(
    architecture, tiny_encoder, tmp_path
):
    options = small("tiered")
    network = tiered.design(options).network(other_encoder(architecture, tiny_encoder, tmp_path))
    encoder = network.encoder
    if architecture == "bert":
        encoder.tokenizer.model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
    assert encoder.one_pass.skips_padding == (architecture != "distilbert")
    assert_same_as_plain(
        network, options, partial(stock_encode, encoder.network, encoder.tokenizer)
    )


@pytest.mark.parametrize(
    ("architecture", "pooling"), [("gpt2", "max"), ("gpt2", "average"), ("mpt", "max")]
)
def test_comets_prefix_trees_give_the_plain_loss_and_gradients(architecture, pooling, tmp_path):
    options, base = small("comet", pooling=pooling), save_causal(architecture, tmp_path)
    network = comet.design(options).network(base)
    tokenizer = transformers.AutoTokenizer.from_pretrained(base)

    def alone(cell):
        tokens = torch.tensor([tokenizer.encode(f"{cell[1]} <OBJ> {cell[0]}")])
        states = network.encoder.network(tokens).last_hidden_state[0]
        return torch.layer_norm(states.amax(0) if pooling == "max" else states.mean(0), [32])

    def encode(cells):
        vectors = {cell: alone(cell) for cell in set(cells)}
        return torch.stack([vectors[cell] for cell in cells])

    assert_same_as_plain(network, options, encode)


def test_a_step_reads_a_base_storys_distinct_inputs_once_and_no_padding(tiny_encoder):
    options = small("tiered")
    network, read = tiered.design(options).network(tiny_encoder), []
    first = network.encoder.network.encoder.layer[0].intermediate
    first.register_forward_hook(lambda _, inputs, __: read.append(inputs[0].shape[:-1].numel()))
    lamp = max(pipeline.batches(EXAMPLES, options), key=len)
    list(pipeline.losses(network, lamp, options))
    sentences = {
        s for example in lamp for story in example.problem.stories for s in story.sentences
    }
    encode = network.encoder.tokenizer.encode
    assert read == [sum(len(encode(e, s)) for e in ("Al", "lamp", "book") for s in sentences)]


def test_a_batch_taken_in_parts_has_the_same_loss(tiny_encoder, monkeypatch):
    options = small("tiered")
    network = tiered.design(options).network(tiny_encoder).eval()
    [whole] = pipeline.losses(network, EXAMPLES, options)
    monkeypatch.setattr(pipeline, "TOKENS_IN_A_PASS", 1)
    parts = list(pipeline.losses(network, EXAMPLES, options))
    assert len(parts) == 3
    torch.testing.assert_close(sum(parts), whole)


def left_untrained(variant, base, **given):
    options = small(variant, learning_rate=0.1, head_rate=0.1, **given)
    design = DESIGNS[variant](options)
    network = design.network(base)
    before = {name: weight.clone() for name, weight in network.state_dict().items()}
    losses = partial(pipeline.losses, network, options=options)
    fit(network, [EXAMPLES], losses, pipeline.plan(design))
    assert before.keys() == dict(network.named_parameters()).keys()
    same = (name for name, weight in network.state_dict().items() if weight.equal(before[name]))
    return {name for name in same if not name.endswith("key.bias")}  # which softmax cancels


@pytest.mark.parametrize("variant", DESIGNS)
def test_every_parameter_trains(variant, base_of):
    assert left_untrained(variant, base_of(variant)) == set()


@pytest.mark.parametrize(
    ("omitted", "starts"),
    [
        ("story", ()),
        ("conflict", ()),
        ("conflict,story", ("detector.",)),
        ("preconditions", tuple(f"states.classifiers.layers.{head}." for head in range(20))),
        ("effects", tuple(f"states.classifiers.layers.{head}." for head in range(20, 40))),
        ("preconditions,effects", ("states.",)),
    ],
)
def test_a_loss_that_is_off_leaves_just_its_own_layers_untrained(omitted, starts, tiny_encoder):
    names = tiered.design(small("tiered")).network(tiny_encoder).state_dict()
    expected = {name for name in names if name.startswith(starts)}
    assert left_untrained("tiered", tiny_encoder, omit_loss=omitted) == expected


@pytest.mark.parametrize(
    ("omitted", "weights"),
    [
        ("none", {"preconditions": 0.4, "effects": 0.4, "conflict": 0.1, "story": 0.1}),
        (" Story", {"preconditions": 0.4, "effects": 0.4, "conflict": 0.2}),
        ("conflict", {"preconditions": 0.4, "effects": 0.4, "story": 0.2}),
        ("effects, preconditions", {"conflict": 0.5, "story": 0.5}),
    ],
)
def test_the_losses_have_the_published_weights(omitted, weights):
    assert small("tiered", omit_loss=omitted).loss_weights == pytest.approx(weights)


@pytest.mark.parametrize("example", EXAMPLES)
def test_sure_and_right_readings_have_no_loss_and_give_the_gold_answer(example):
    def sure(side):
        values = gold_states(example, side).flatten(2).unbind(2)
        heads = zip(values, ATTRIBUTES * 2, strict=True)
        states = torch.cat([one_hot(value, len(a.words)) for value, a in heads], -1)
        return Reading(20.0 * states, 40 * gold_conflicts(example, side) - 20)

    readings, weights = (sure(0), sure(1)), small("tiered", omit_loss="story").loss_weights
    assert pair_loss(readings, example, weights) < 1e-6
    assert decide(readings, example.problem, by_threshold=True) == gold_prediction(example)


@pytest.mark.parametrize(("variant", "rate"), [("tiered", 2e-2), ("entnet-shared", 5e-3)])
def test_a_saved_model_has_learnt_something_of_each_tier(variant, rate, tiny_encoder, tmp_path):
    # With the usual small weights, an untrained encoder gives every text nearly one vector.
    base = other_encoder("roberta", tiny_encoder, tmp_path / "base", initializer_range=0.4)
    options = small(variant, epochs=120, batch_size=2, learning_rate=0, head_rate=rate)
    systems.train(EXAMPLES, options, base, tmp_path)
    scores = score(EXAMPLES, systems.predict(tmp_path, PROBLEMS))
    assert scores.accuracy == 1
    assert scores.verifiability > 0


@pytest.mark.parametrize("variant", DESIGNS)
def test_a_pair_is_read_the_same_alone_as_among_others(variant, base_of):
    network = DESIGNS[variant](small(variant)).network(base_of(variant)).eval()
    torch.testing.assert_close(network(PROBLEMS)[1], network(PROBLEMS[1:2])[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("variant", ["entnet", "entnet-shared"])
def test_entnets_states_depend_on_earlier_sentences_and_not_on_later_ones(variant, tiny_encoder):
    network = entnet.design(small(variant)).network(tiny_encoder).eval()
    [(one, other)] = network([PROBLEMS[1]])  # they differ in the middle sentence of three
    torch.testing.assert_close(one.states[:, 0], other.states[:, 0])
    assert not torch.allclose(one.states[:, 2], other.states[:, 2], atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    ("marks", "best_two", "threshold"),
    [([3, -1, 2], (0, 2), (0, 2)), ([-1, -3, 2], (0, 2), None), ([1, 3, 2], (1, 2), None)],
)
def test_the_originals_rule_names_a_conflict_only_if_just_two_pass(marks, best_two, threshold):
    sound = Reading(torch.zeros(3, 3, LOGITS), torch.full((3, 3), -9.0))
    broken = sound._replace(conflicts=torch.tensor([[-9.0] * 3, marks, [-9.0] * 3]))
    for by_threshold, conflict in ((False, best_two), (True, threshold)):
        prediction = decide((broken, sound), PROBLEMS[0], by_threshold=by_threshold)
        assert (prediction.label, prediction.conflict) == (1, conflict)


class StopsAt(Unwatched):
    def __init__(self, *place):
        self.place = place

    def advance(self, phase, done, total, *, loss=None):
        if (phase, done) == self.place:
            raise Interrupted


def saved_weights(folder, options, base, **keywords):
    wikihow = WIKIHOW if options.variant == "wikihow" else None
    systems.train(EXAMPLES, options, base, folder, wikihow=wikihow, **keywords)
    return {path.name: path.read_bytes() for path in folder.rglob("*.safetensors")}


@pytest.mark.parametrize(
    ("variant", "phase"),
    [
        ("wikihow", "Learning wikiHow's goals"),
        ("wikihow", "Training"),
        ("comet", "Training"),
        ("entnet", "Training"),
        ("entnet-shared", "Training"),
    ],
)
def test_resuming_gives_the_same_model(variant, phase, base_of, tmp_path):
    train = partial(saved_weights, tmp_path, small(variant, epochs=3), base_of(variant))
    checkpoint = Checkpoint(tmp_path / "checkpoint.pt")
    with pytest.raises(Interrupted):
        train(progress=StopsAt(phase, 2), checkpoint=checkpoint)
    assert train(progress=StopsAt(phase, 1), checkpoint=checkpoint) == train()  # never at 1 again
    assert len(systems.predict(tmp_path, PROBLEMS)) == 3


def test_wikihows_losses_do_not_take_the_place_of_trips_in_the_curve(tiny_encoder, tmp_path):
    points = []

    class Curve(Unwatched):
        def advance(self, phase, done, total, *, loss=None):
            if loss is not None:
                points.append((phase, done))

    saved_weights(tmp_path, small("wikihow"), tiny_encoder, progress=Curve())
    assert points == [("Training", 1), ("Training", 2)]


def test_wikihow_changes_the_encoder_that_trip_starts_from(tiny_encoder, tmp_path):
    plain = saved_weights(tmp_path, small("tiered"), tiny_encoder)
    assert saved_weights(tmp_path, small("wikihow"), tiny_encoder) != plain
    assert saved_weights(tmp_path, small("wikihow", wikihow_rate=1e-60), tiny_encoder) == plain


@pytest.mark.parametrize("variant", [*DESIGNS, "wikihow"])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_each_variant_trains_in_bf16_and_answers_odd_stories(variant, device, base_of, tmp_path):
    saved_weights(tmp_path, small(variant, precision="bf16"), base_of(variant))
    nameless = Story(("It rains.",) * 9, ((),) * 9)
    [prediction] = systems.predict(tmp_path, [Problem((nameless, nameless))])
    assert prediction.conflict[0] < prediction.conflict[1]
    assert prediction.effects == prediction.preconditions == {}


def test_a_users_text_never_becomes_a_special_token(tiny_encoder):
    encoder = BidirectionalEncoder(tiny_encoder)
    tokens = encoder.tokenise(("<pad>", "a </s> b"))["input_ids"]
    assert [t for t in tokens if t in encoder.tokenizer.all_special_ids] == [0, 2, 2, 2]


def test_an_encoder_that_does_not_fit_is_refused_before_its_weights_are_read(tmp_path, monkeypatch):
    large = {"hidden_size": 1024, "num_hidden_layers": 24, "intermediate_size": 4096}
    transformers.RobertaConfig(num_attention_heads=16, **large).save_pretrained(tmp_path)
    monkeypatch.setattr("models_ml.trip.room.free_bytes", lambda: (8e9, "this machine"))
    with pytest.raises(OutOfMemory, match=r"355 million .* about 1\d\.\d GB, but .* 8\.0 GB free"):
        systems.train(EXAMPLES, small("tiered"), str(tmp_path), tmp_path)
    with pytest.raises(InputError, match="cannot be loaded"):  # frozen, it fits
        systems.train(EXAMPLES, small("tiered", learning_rate=0), str(tmp_path), tmp_path)


def test_what_cannot_be_trained_is_refused_with_the_cause(tiny_encoder, tiny_gpt2, tmp_path):
    with pytest.raises(InputError, match="use the comet variant"):
        systems.train(EXAMPLES, small("tiered"), tiny_gpt2, tmp_path)
    with pytest.raises(InputError, match="not a causal language model"):
        systems.train(EXAMPLES, small("comet"), tiny_encoder, tmp_path)
    with pytest.raises(InputError, match="needs a file of wikiHow"):
        systems.train(EXAMPLES, small("wikihow"), tiny_encoder, tmp_path)
    with pytest.raises(InputError, match="no loss 'stroy'"):
        small("tiered", omit_loss="stroy")
    with pytest.raises(InputError, match="nothing to learn"):
        small("tiered", omit_loss="story,conflict,effects,preconditions")
    with pytest.raises(InputError, match="reads at most 500"):
        BidirectionalEncoder(tiny_encoder).tokenise(("jar", "壺" * 400))
    assert not list(tmp_path.iterdir())
