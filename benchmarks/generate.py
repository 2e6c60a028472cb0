"""Generation in fp32, beside transformers' `generate` and CTranslate2.

Each peer gets its rows sorted by length, in batches of the size that suits it.
"""

import site
import tempfile
import time
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

from arithmetic import Operations, median_share
from harness import arguments, in_turn, isolated, peers, read_split, rounds_of, show, side_by_side
from stock import stock_model

from tacomet.options import GenerateOptions, TrainOptions
from tacomet.prompts import FORMATS
from tacomet.quadruples import Quadruple

Rows = list[Quadruple]
Tails = tuple[float, tuple[list[str], float]]  # seconds, then the tails and the share of the peak
PEER_BATCH = {"cpu": 64, "cuda": 2048}


def product(source: str, rows: Rows, options: GenerateOptions) -> Tails:
    from models_ml.causal import CausalModel
    from models_ml.generate import generate

    model = CausalModel(source)
    model.make_ready(options.precision)  # the peer too is on its device before the clock starts
    operations = Operations(model.network)
    result = generate(model, rows, options)
    return result.seconds, (result.tails, operations.share_of_peak(result.seconds))


def stock(source: str, rows: Rows, options: GenerateOptions) -> Tails:
    network, tokenizer = stock_model(source, padding_side="left")
    beams = options.beams if options.decoding == "beam" else 1
    search: dict[str, Any] = {"num_beams": beams, "do_sample": options.decoding == "nucleus"}
    search |= {"top_p": options.top_p, "top_k": 0} if search["do_sample"] else {}
    size = PEER_BATCH[network.device.type] // beams
    started = time.perf_counter()
    prompts, tails = _prompts(rows), dict[str, str]()
    for some in batched(sorted(prompts, key=len), size, strict=False):
        inputs = tokenizer(list(some), padding=True, return_tensors="pt").to(network.device)
        outputs = network.generate(**inputs, max_new_tokens=options.max_new_tokens, **search)
        new = outputs[:, inputs["input_ids"].shape[1] :]
        tails.update(zip(some, tokenizer.batch_decode(new, skip_special_tokens=True), strict=True))
    return time.perf_counter() - started, ([tails[prompt].strip() for prompt in prompts], 0)


def ctranslate2(source: str, rows: Rows, options: GenerateOptions) -> Tails:
    site.addsitedir(str(next(peers().glob("lib/*/site-packages"))))  # after ours, for its converter
    import ctranslate2
    import psutil
    import transformers

    transformers.logging.disable_progress_bar()
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(source)
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(source).convert(folder, force=True)
        threads = psutil.cpu_count() or 1
        generator = ctranslate2.Generator(
            folder, "auto", compute_type="float32", intra_threads=threads
        )
    started = time.perf_counter()
    results = generator.generate_batch(
        [tokenizer.convert_ids_to_tokens(ids) for ids in tokenizer(_prompts(rows))["input_ids"]],
        max_batch_size=PEER_BATCH[generator.device],  # it sorts by length itself
        max_length=options.max_new_tokens,
        include_prompt_in_result=False,
    )
    tails = [tokenizer.decode(result.sequences_ids[0]).strip() for result in results]
    return time.perf_counter() - started, (tails, 0)


def _prompts(rows: Rows) -> list[str]:
    return [FORMATS["paper"].prompt(row) for row in rows]


def train_briefly(rows: Rows, folder: Path) -> tuple[float, None]:
    """An untrained model never ends a tail, which would leave nothing to measure but the limit."""
    from models_ml.causal import CausalModel
    from models_ml.finetune import finetune

    model = CausalModel("openai-community/gpt2")
    seconds = finetune(model, rows, TrainOptions(epochs=1)).seconds
    model.save(folder)
    return seconds, None


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", help="a finetuned model (default: GPT-2 small, trained briefly)")
    parser.add_argument("--decoding", choices=["greedy", "beam", "nucleus"], default="greedy")
    parser.add_argument("--split", choices=["test", "train"], default="test")
    parser.add_argument("--rows", type=int, help="default: the whole split, or 256 if quick")
    parser.add_argument("--only-stock", action="store_true", help="leave CTranslate2 out")
    given = parser.parse_args()
    rows = read_split(given.data, given.split)[: given.rows or (256 if given.quick else None)]
    options = GenerateOptions(precision="fp32", decoding=given.decoding)
    rivals = {"stock": stock}
    if given.decoding == "greedy" and not given.only_stock:
        rivals["CTranslate2"] = ctranslate2
    with tempfile.TemporaryDirectory() as folder:
        if given.model is None:
            isolated(partial(train_briefly, read_split(given.data, "train")[:640], Path(folder)))
        sides = [
            partial(s, given.model or folder, rows, options) for s in (product, *rivals.values())
        ]
        ours, *theirs = in_turn(*(partial(isolated, s) for s in sides), rounds=rounds_of(given))
    tails, _ = ours[-1].output
    results = {
        name: side_by_side(ours, runs, len(rows))
        | {
            "equal_texts": round(
                sum(map(str.__eq__, tails, runs[-1].output[0], strict=True)) / len(rows), 4
            ),
            **median_share(ours),
        }
        for name, runs in zip(rivals, theirs, strict=True)
    }
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
