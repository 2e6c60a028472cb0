"""Finetuning beside transformers' Trainer: same rows, batch size, schedule and precision.

Each side's loss is then measured, in fp32, on train rows that neither has seen.
"""

import tempfile
from functools import partial
from typing import Any, NamedTuple

from arithmetic import Operations, median_share
from harness import arguments, in_turn, isolated, read_split, rounds_of, show, side_by_side
from stock import stock_model

from tacomet.options import Precision, TrainOptions
from tacomet.prompts import FORMATS
from tacomet.quadruples import Quadruple

Rows = list[Quadruple]


class Trained(NamedTuple):
    loss: float
    share_of_peak: float = 0


def product(base: str, rows: Rows, unseen: Rows, precision: Precision) -> tuple[float, Trained]:
    from models_ml.causal import CausalModel
    from models_ml.finetune import finetune

    model = CausalModel(base)
    operations = Operations(model.network)
    seconds = finetune(model, rows, TrainOptions(epochs=1, precision=precision)).seconds
    share = operations.share_of_peak(seconds, precision)
    return seconds, Trained(_loss(model.network, model.tokenizer, unseen), share)


def default_precision() -> tuple[float, Precision]:
    from models_ml.hardware import best_device, trains_in_bf16

    return 0, "bf16" if trains_in_bf16("auto", best_device()) else "fp32"


def stock(base: str, rows: Rows, unseen: Rows, precision: Precision) -> tuple[float, Trained]:
    import torch
    import transformers

    network, tokenizer = stock_model(base)
    defaults = TrainOptions()
    with tempfile.TemporaryDirectory() as folder:
        trainer = transformers.Trainer(
            network,
            transformers.TrainingArguments(
                folder,
                num_train_epochs=1,
                per_device_train_batch_size=defaults.batch_size,
                learning_rate=defaults.learning_rate,
                bf16=precision == "bf16",
                use_cpu=not torch.cuda.is_available(),
                save_strategy="no",
                report_to="none",
                disable_tqdm=True,
            ),
            transformers.DataCollatorForSeq2Seq(tokenizer),  # pads each batch to its longest row
            [_labelled(tokenizer, row) for row in rows],
        )
        trainer.remove_callback(transformers.PrinterCallback)
        seconds = trainer.train().metrics["train_runtime"]
    trained = trainer.accelerator.unwrap_model(network, False)
    return seconds, Trained(_loss(trained, tokenizer, unseen))


def _labelled(tokenizer: Any, row: Quadruple) -> dict[str, list[int]]:
    prompt = tokenizer.encode(FORMATS["paper"].prompt(row))
    tail = [*tokenizer.encode(f" {row.tail}", add_special_tokens=False), tokenizer.eos_token_id]
    return {"input_ids": prompt + tail, "labels": [-100] * len(prompt) + tail}


def _loss(network: Any, tokenizer: Any, rows: Rows) -> float:
    import torch
    import transformers

    tokenizer.pad_token = tokenizer.eos_token
    collate = transformers.DataCollatorForSeq2Seq(tokenizer)
    total, tokens = 0.0, 0
    network.eval()
    for start in range(0, len(rows), 16):
        batch = collate([_labelled(tokenizer, row) for row in rows[start : start + 16]])
        count = int((batch["labels"] != -100).sum())
        with torch.no_grad():
            total += float(network(**batch.to(network.device)).loss) * count
        tokens += count
    return total / tokens


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--base", default="openai-community/gpt2")
    parser.add_argument("--rows", type=int, help="rows to train on (default: 960, or 320 if quick)")
    parser.add_argument("--precision", nargs="+", help="default: fp32, and bf16 where it is native")
    given = parser.parse_args()
    train = read_split(given.data, "train")
    rows = train[: given.rows or (320 if given.quick else 960)]
    seen = {row.head for row in rows}
    unseen = [row for row in train if row.head not in seen][-(64 if given.quick else 256) :]
    precisions = given.precision or sorted({"fp32", isolated(default_precision).output})
    sides = [(side, precision) for precision in precisions for side in (product, stock)]
    each = (partial(isolated, partial(side, given.base, rows, unseen, p)) for side, p in sides)
    runs = dict(zip(sides, in_turn(*each, rounds=rounds_of(given)), strict=True))
    results = {}
    for ours, theirs in (("fp32", "fp32"), ("bf16", "bf16"), ("bf16", "fp32")):
        if {ours, theirs} <= set(precisions):
            own, peer = runs[product, ours], runs[stock, theirs]
            results[ours if ours == theirs else "default"] = side_by_side(own, peer, len(rows)) | {
                "product_loss": round(own[-1].output.loss, 4),
                "peer_loss": round(peer[-1].output.loss, 4),
                **median_share(own),
            }
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
