import pytest
import transformers
from bert_score import BERTScorer

from models_ml import bertscore
from tacomet.errors import InputError
from tests.support.real_models import need_real_models
from tests.support.samples import TEST_FILE, rows_in

PAIRS = [(row.tail, row.head) for row in rows_in(TEST_FILE)] + [("Café ☕!", "a"), ("same", "same")]


def oracle(source, layer):
    scorer = BERTScorer(model_type=source, num_layers=layer)
    # Under transformers 5 the package's own request for this space is silently dropped.
    scorer._tokenizer = transformers.AutoTokenizer.from_pretrained(source, add_prefix_space=True)
    return scorer.score(*map(list, zip(*PAIRS, strict=True)))[2].tolist()


def test_agrees_with_the_bert_score_package():
    need_real_models()
    ours = bertscore.Encoder("FacebookAI/roberta-base", 10).f1(PAIRS)
    assert ours == pytest.approx(oracle("FacebookAI/roberta-base", 10), abs=1e-4)


def test_a_tiny_encoder_agrees_with_the_package_too(tiny_encoder):
    ours = bertscore.Encoder(tiny_encoder, 2).f1(PAIRS)
    assert ours == pytest.approx(oracle(tiny_encoder, 2), abs=1e-5)


def test_scores_do_not_depend_on_how_pairs_are_chunked(tiny_encoder, monkeypatch):
    whole = bertscore.Encoder(tiny_encoder, 2).f1(PAIRS)
    monkeypatch.setattr(bertscore, "_CHARACTERS_HELD", 100)
    assert bertscore.Encoder(tiny_encoder, 2).f1(PAIRS) == pytest.approx(whole, abs=1e-5)


def test_a_layer_that_the_encoder_lacks_is_refused(tiny_encoder):
    with pytest.raises(InputError, match="Layer 3"):
        bertscore.Encoder(tiny_encoder, 3)
