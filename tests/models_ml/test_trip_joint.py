import shutil
from dataclasses import replace

import pytest
import torch
import transformers
from safetensors.torch import load_file

from models_ml.checkpoints import Checkpoint
from models_ml.trip import systems
from models_ml.trip.joint.heads import Heads, candidates
from models_ml.trip.joint.reader import Reader, skip_far_positions
from tacomet.errors import InputError
from tacomet.progress import Interrupted, Unwatched
from tacomet.trip import Problem, Story, gold_prediction, score, trip_options
from tests.models_ml.tiered_samples import EXAMPLES, PROBLEMS

STORY = ("Al opens a pantry.", "Él gets a pan </s> out.", "It rains.")


@pytest.fixture(autouse=True)
def on_cpu(request, monkeypatch):
    if "cuda" not in request.keywords:
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


@pytest.fixture
def train(tiny_encoder, tmp_path):
    def heads(examples=EXAMPLES, base=tiny_encoder, progress=None, checkpoint=None, **settings):
        options = trip_options("joint", {"precision": "fp32", "epochs": 3} | settings)
        systems.train(examples, options, base, tmp_path, progress, checkpoint)
        return load_file(tmp_path / "heads.safetensors")

    return heads


def read(source, *stories):
    return {story: each for part in Reader(source).read(stories) for story, each in part.items()}


def same(one, other):
    return all(one[name].equal(other[name]) for name in one)


class Watcher(Unwatched):
    def __init__(self, stop_in=None):
        self.stop_in, self.read, self.said = stop_in, [], []

    def advance(self, phase, done, total, *, loss=None):
        if phase == "Reading stories":
            self.read.append(done)
        if phase == self.stop_in and done:
            raise Interrupted

    def log(self, message):
        self.said.append(message)


@pytest.mark.parametrize("settings", [{}, {"hide_difference": True}, {"precision": "bf16"}])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_it_learns_all_three_tiers_and_gives_one_state(train, tmp_path, settings, device):
    train(epochs=150, **settings)
    predictions = systems.predict(tmp_path, PROBLEMS)
    assert score(EXAMPLES, predictions) == (1, 1, 1)
    assert [len(each.effects) + len(each.preconditions) for each in predictions] == [1, 1, 1]


def test_a_threshold_of_0_gives_one_value_for_each_attribute_that_an_entity_has(train, tmp_path):
    train(epochs=150, state_threshold=0)
    [prediction] = systems.predict(tmp_path, PROBLEMS[:1])
    assert gold_prediction(EXAMPLES[0]).effects.items() < prediction.effects.items()
    people, things = [("Al", at) for at in range(5)], [("lamp", at) for at in range(5, 20)]
    assert sorted(prediction.effects) == people + things
    assert sorted(prediction.preconditions) == things


def test_every_weight_trains_and_the_seed_decides_how(train, tiny_encoder):
    untrained = Heads(read(tiny_encoder, STORY)[STORY]).state_dict()
    trained = train()
    assert [name for name in untrained if untrained[name].equal(trained[name])] == []
    assert same(trained, train())
    assert not same(trained, train(seed=1))


def test_without_the_cue_a_storys_candidates_owe_nothing_to_the_other_story(tiny_encoder):
    lamp, unplugged = PROBLEMS[0].stories
    burnt = PROBLEMS[1].stories[0]
    readings = read(tiny_encoder, lamp.sentences, unplugged.sentences, burnt.sentences)

    def of_lamp(other, hide):
        among = candidates(Problem((lamp, other)), readings, hide_difference=hide)
        return [
            (each[1:], features.tolist(), places.tolist())
            for each, features, places in zip(*among, strict=True)
            if each.story == 0
        ]

    assert of_lamp(unplugged, hide=True) == of_lamp(burnt, hide=True)
    assert [pair for pair, *_ in of_lamp(burnt, hide=True)] == [(0, 1), (0, 2), (1, 2)]
    assert [pair for pair, *_ in of_lamp(burnt, hide=False)] == [(0, 1), (1, 2)]


@pytest.mark.parametrize("phase", ["Reading stories", "Learning conflicts", "Learning states"])
def test_resuming_reads_no_story_twice_and_gives_the_same_model(train, tmp_path, phase):
    checkpoint, first, second = Checkpoint(tmp_path / "checkpoint.pt"), Watcher(phase), Watcher()
    with pytest.raises(Interrupted):
        train(progress=first, checkpoint=checkpoint)
    assert same(train(progress=second, checkpoint=checkpoint), train())
    assert second.read[0] == first.read[-1] > 0
    assert second.read[-1] == 5  # of the six stories, one recurs


def test_tokens_are_placed_in_their_sentences_and_entities(tiny_encoder):
    reading = read(tiny_encoder, STORY)[STORY]
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    ids = torch.tensor(tokenizer(" ".join(STORY), split_special_tokens=True).input_ids)
    assert [tokenizer.decode(ids[reading.owners == at]).strip() for at in (0, 1, 2, -1)] == [
        *STORY,
        "<s></s>",
    ]

    def named(sentence, entity):
        marked = reading._replace(tokens=torch.eye(len(ids)))
        return tokenizer.decode(ids[marked.mention(STORY, sentence, entity)[: len(ids)] > 0])

    assert named(1, "PAN").strip() == "pan"
    assert named(0, "pantry").strip() == "pantry"
    assert named(2, "(sky").strip() == "It rains."


def test_a_story_reads_the_same_alone_and_with_others(tiny_encoder):
    alike = tuple(sentence.replace("Al", "Jo") for sentence in STORY)
    alone, among = read(tiny_encoder, STORY), read(tiny_encoder, alike, STORY[:2], STORY)
    torch.testing.assert_close(alone[STORY], among[STORY])
    assert not among[alike].meanings.allclose(among[STORY].meanings)


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_skipping_debertas_far_positions_changes_nothing():
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(
        **{"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2},
        **{"relative_attention": True, "position_buckets": 16, "pos_att_type": ["p2c", "c2p"]},
        **{"vocab_size": 50, "intermediate_size": 16, "initializer_range": 0.5},
        share_att_key=True,
    )
    network = transformers.DebertaV2Model(config).eval()
    rows = [torch.randint(1, 50, (2, length)) for length in (3, 40, 12, 16)]
    stock = [network(ids).last_hidden_state for ids in rows]
    skip_far_positions(network)
    torch.testing.assert_close([network(ids).last_hidden_state for ids in rows], stock)
    network(rows[0])
    assert network.encoder.layer[0].attention.self.pos_ebd_size == 3


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_the_encoder_is_saved_whole_in_the_least_space(train, tiny_encoder, tmp_path, dtype):
    base = shutil.copytree(tiny_encoder, tmp_path / "base")
    transformers.AutoModel.from_pretrained(tiny_encoder).to(dtype).save_pretrained(base)
    train(base=str(base))
    saved = load_file(tmp_path / "encoder" / "model.safetensors")
    assert {weight.dtype for weight in saved.values()} == {dtype}
    assert same(saved, load_file(base / "model.safetensors"))


def test_pairs_with_no_entities_still_train_and_get_a_conflict(train, tmp_path):
    def nameless(example):
        stories = (Story(s.sentences, ((),) * len(s.sentences)) for s in example.problem.stories)
        return replace(example, problem=Problem(tuple(stories)))

    examples = list(map(nameless, EXAMPLES))
    train(examples, epochs=150)
    assert score(examples, systems.predict(tmp_path, [e.problem for e in examples])) == (1, 1, 0)


def test_a_conflict_that_the_cue_rules_out_is_reported(train):
    odd, watcher = replace(EXAMPLES[0], conflict=(1, 2)), Watcher()
    assert same(train([odd, *EXAMPLES[1:]], progress=watcher), train(EXAMPLES[1:]))
    assert "In 1 pair, such as '1-C0'" in watcher.said[0]
    with pytest.raises(InputError, match="Set hide_difference"):
        train([odd])
    train([odd], hide_difference=True)


def test_a_story_that_is_too_long_is_refused_before_any_is_read(tiny_encoder):
    with pytest.raises(InputError, match=r"'zq zq .* but the encoder reads at most 500"):
        next(Reader(tiny_encoder).read([STORY, ("zq " * 150,) * 3]))


def test_a_causal_base_is_refused(train, tiny_gpt2):
    with pytest.raises(InputError, match="is not an encoder"):
        train(base=tiny_gpt2)
