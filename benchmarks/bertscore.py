"""GEN-REF and INNER beside the bert-score package, with roberta-base at layer 10."""

import time
from functools import partial
from pathlib import Path

from arithmetic import Operations, median_share
from harness import arguments, in_turn, isolated, read_split, rounds_of, show, side_by_side

from tacomet.quadruple_files import read_generations
from tacomet.quadruples import Quadruple
from tacomet.stats.automatic import Scores, score_rows
from tacomet.tables import TableFile

ENCODER, LAYER = "FacebookAI/roberta-base", 10


def product(
    source: str, rows: list[Quadruple], references: list[str]
) -> tuple[float, tuple[Scores, float]]:
    from models_ml.bertscore import Encoder

    encoder = Encoder(source, LAYER)
    operations, started = Operations(encoder.network), time.perf_counter()
    scores = score_rows(rows, references, encoder.f1)
    seconds = time.perf_counter() - started
    return seconds, (scores, operations.share_of_peak(seconds))


def peer(source: str, rows: list[Quadruple], references: list[str]) -> tuple[float, Scores]:
    """All pairs go in one call, so that the package too embeds each distinct text once."""
    import transformers
    from bert_score import BERTScorer

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    scorer = BERTScorer(model_type=source, num_layers=LAYER)
    # Under transformers 5 the package's own request for this space is silently dropped.
    scorer._tokenizer = transformers.AutoTokenizer.from_pretrained(source, add_prefix_space=True)
    started = time.perf_counter()
    scores = score_rows(
        rows,
        references,
        lambda pairs: scorer.score(*map(list, zip(*pairs, strict=True)))[2].tolist(),
    )
    return time.perf_counter() - started, scores


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--generations",
        type=Path,
        help="an export of generations for the test split (default: train tails stand in)",
    )
    parser.add_argument("--encoder", default=ENCODER, help="a RoBERTa")
    given = parser.parse_args()
    test = read_split(given.data, "test")[: 256 if given.quick else None]
    written = (
        read_generations(TableFile.at(given.generations), lambda row, *_: row)
        if given.generations
        else read_split(given.data, "train")
    )
    rows = [row._replace(tail=other.tail) for row, other in zip(test, written, strict=False)]
    references = [row.tail for row in test]
    sides = (partial(side, given.encoder, rows, references) for side in (product, peer))
    own, other = in_turn(*(partial(isolated, side) for side in sides), rounds=rounds_of(given))
    (ours, _), theirs = own[-1].output, other[-1].output
    figures = side_by_side(own, other, len(rows)) | median_share(own)
    f1s = [
        [*s.to_reference, *s.head_to_reference, *(p[2] for p in s.pairs)] for s in (ours, theirs)
    ]
    difference = max(abs(a - b) for a, b in zip(*f1s, strict=True))
    show({"both metrics": figures | {"largest_difference": difference}}, as_json=given.json)


if __name__ == "__main__":
    main()
