"""A causal language model, with what is needed to turn quadruples into its tokens."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import torch
from transformers import AutoModelForCausalLM, GenerationConfig

from models_ml import hardware
from models_ml.kernels import pack_weights
from models_ml.prefix_tree import ROW_TOKENS, Tokens, shared_length
from models_ml.pretrained import load_pretrained
from models_ml.probes import Probe
from tacomet.errors import InputError, quoted
from tacomet.options import Precision
from tacomet.prompts import DEFAULT_FORMAT, FORMATS, RELEASED_FORMATS, FormatName
from tacomet.quadruples import Quadruple

_FORMAT_KEY = "tacomet_prompt_format"  # in config.json
_JUDGE_KEY = "tacomet_judge"
_ASKS_FOR_INTERVAL = "| time:"
_WINDOW_KEYS = ("sliding_window", "window_size", "attention_chunk_size")
_TEXTS_AT_ONCE = 4096

_Writer = Callable[[Quadruple], str]


class Example(NamedTuple):
    tokens: Tokens  # prompt, tail and end token
    tail_start: int

    @property
    def tail_length(self) -> int:
        return len(self.tokens) - self.tail_start


class CausalModel:
    def __init__(self, source: str, prompt_format: FormatName | None = None) -> None:
        self.network, self.tokenizer = load_pretrained(AutoModelForCausalLM, source)
        config = self.network.config.get_text_config()
        carried = getattr(self.network.config, _FORMAT_KEY, None) or RELEASED_FORMATS.get(source)
        self.format: FormatName = prompt_format or carried or DEFAULT_FORMAT
        if self.format not in FORMATS:
            raise InputError(f"{source} carries the unknown prompt format {quoted(self.format)}")
        self.is_judge = getattr(self.network.config, _JUDGE_KEY, False) is True
        self._probe = Probe(self.network)
        if not self._probe.is_causal():
            raise InputError(f"{source} is not a causal language model, so it cannot generate")
        if not isinstance(end := self.tokenizer.eos_token_id, int):
            raise InputError(f"{source} has no end-of-text token, so it could never stop")
        self.end_token = end
        start = self.tokenizer.bos_token_id
        self._start: Tokens = (start,) if self.tokenizer.encode("X")[:1] == [start] else ()
        # A publisher's sampling and penalty settings would make "greedy" mean something else.
        self.network.generation_config = GenerationConfig(eos_token_id=end, pad_token_id=end)

        def least(*keys: str) -> int:
            values = [getattr(config, key, None) for key in keys]
            return min((v for v in values if isinstance(v, int) and v > 0), default=sys.maxsize)

        self.context = least("max_position_embeddings", "max_seq_len")
        # Our masks know nothing of sliding windows, so they serve only rows that fit in one.
        self._window = min(self.context, least(*_WINDOW_KEYS))
        self.row_tokens = min(ROW_TOKENS, self._window)
        # Now, since training would leave the probe's plain passes out of date.
        self._packs = self._probe.packs()
        self._decodes_in_slots = self._packs and self._probe.decodes_in_slots()

    @cached_property
    def can_decode_in_batches(self) -> bool:
        return self._decodes_in_slots or self._probe.decodes_in_batches()

    def can_pack(self, longest: int) -> bool:
        return longest <= self._window and self._packs

    def can_decode_in_slots(self, longest: int) -> bool:
        return self.can_pack(longest) and self._decodes_in_slots

    def make_ready(self, precision: Precision) -> str:
        """Move to the best device for inference, and return the precision. bf16 is for good."""
        _ = self.can_decode_in_batches  # the last probe, while the weights are exact
        # Never unasked: bf16 rounds so coarsely that a row's result depends on its batch.
        if precision == "bf16":
            for parameter in self.network.parameters():  # not buffers: rotary angles need fp32
                parameter.data = parameter.data.bfloat16()
        self.network.to(hardware.best_device())
        pack_weights(self.network)
        return "bf16" if self.network.dtype == torch.bfloat16 else "fp32"

    def prompts(self, rows: Sequence[Quadruple], room: int) -> list[Tokens]:
        """Each row's prompt, which must leave `room` for new tokens."""
        prompts = list(self._encode(map(FORMATS[self.format].prompt, rows)))
        self._check_lengths(rows, [len(prompt) + room for prompt in prompts])
        return prompts

    def examples(self, rows: Sequence[Quadruple]) -> list[Example]:
        form = FORMATS[self.format]
        return self._examples(rows, form.prompt, lambda row: form.tail(row.tail))

    def interval_examples(self, rows: Sequence[Quadruple]) -> list[Example]:
        """The other way round, for a judge: the tail is given, and the interval is the target."""
        form = FORMATS[self.format]

        def question(row: Quadruple) -> str:
            timeless = form.prompt(row._replace(time="", seconds=None))
            return f"{timeless} {form.tail(row.tail)} {_ASKS_FOR_INTERVAL}"

        return self._examples(rows, question, lambda row: form.tail(row.time))

    def _examples(
        self, rows: Sequence[Quadruple], given: _Writer, target: _Writer
    ) -> list[Example]:
        # A target is tokenised after its prompt: alone, some tokenizers would split it otherwise.
        wholes = self._encode(f"{given(row)} {target(row)}" for row in rows)
        examples = [
            Example((*whole, self.end_token), max(1, shared_length(prompt, whole)))
            for prompt, whole in zip(self._encode(map(given, rows)), wholes, strict=True)
        ]
        self._check_lengths(rows, [len(example.tokens) for example in examples])
        return examples

    def text(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(list(tokens), skip_special_tokens=True))

    def save(self, folder: Path) -> None:
        """An ordinary Hugging Face folder, whose config.json names the prompt format."""
        setattr(self.network.config, _FORMAT_KEY, self.format)
        setattr(self.network.config, _JUDGE_KEY, self.is_judge)
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _encode(self, texts: Iterator[str]) -> Iterator[Tokens]:
        while chunk := list(islice(texts, _TEXTS_AT_ONCE)):
            encoded = self.tokenizer(chunk, add_special_tokens=False, return_attention_mask=False)
            yield from (self._start + tuple(ids) for ids in encoded["input_ids"])

    def _check_lengths(self, rows: Sequence[Quadruple], lengths: list[int]) -> None:
        for number, (row, length) in enumerate(zip(rows, lengths, strict=True), start=1):
            if length > self.context:
                raise InputError(
                    f"row {number} ({quoted(row.head)}) needs {length:,} tokens, "
                    f"but the model reads at most {self.context:,}"
                )
