"""Greedy replies to few-shot chats, from an instruction-tuned model or a plain one."""

from collections.abc import Iterator, Sequence

import torch

from models_ml.causal import CausalModel
from models_ml.prefix_tree import Tokens
from models_ml.slots import SlotBatch, UncachedBatch
from models_ml.turns import decode_in_turn
from tacomet.building.questions import Answer, Chat
from tacomet.errors import InputError, quoted

_MOST_ROWS = {"cpu": 32, "cuda": 256}
_MOST_CACHED_TOKENS = {"cpu": 12_288, "cuda": 65_536}
_WIDEST_ROW = 1024  # wide enough that the examples, which all prompts share, are read once


class ChatModel:
    def __init__(self, source: str) -> None:
        self._model = CausalModel(source)
        self._model.make_ready("auto")
        self.network, self._tokenizer = self._model.network, self._model.tokenizer
        self._has_template = bool(self._tokenizer.chat_template)
        # A turn often ends with another special token than a text does.
        added = self._tokenizer.added_tokens_decoder.items()
        special = {token for token, about in added if about.special}
        self._ends = special - {self._tokenizer.unk_token_id} | {self._model.end_token}

    def prompt(self, chat: Chat) -> Tokens:
        if self._has_template:
            text = self._tokenizer.apply_chat_template(
                chat.messages(), tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
            return tuple(self._tokenizer.encode(str(text), add_special_tokens=False))
        examples = zip(chat.turns[::2], chat.turns[1::2], strict=False)
        shots = "".join(f"{question}\nAnswer: {answer}\n\n" for question, answer in examples)
        tokens = self._tokenizer.encode(f"{shots}{chat.turns[-1]}\nAnswer:")
        return tuple(tokens[:-1] if tokens[-1] == self._model.end_token else tokens)

    @torch.no_grad()
    def answer(self, chats: Sequence[Chat], limit: int) -> Iterator[dict[Chat, Answer]]:
        """After each step, the replies that it finished. Waiting chats take their places."""
        prompts = {chat: self.prompt(chat) for chat in chats}
        longest_chat = max(prompts, key=lambda chat: len(prompts[chat]))
        longest = len(prompts[longest_chat]) + limit
        if longest > self._model.context:
            raise InputError(
                f"{quoted(longest_chat.turns[-1])} needs {longest:,} tokens with its examples and "
                f"max_tokens, but the model reads at most {self._model.context:,}"
            )
        batch, capacity = self._batch(longest, len(prompts))
        ordered = sorted(prompts, key=prompts.__getitem__)
        for finished in decode_in_turn(
            batch,
            [((prompts[chat],), number) for number, chat in enumerate(ordered)],
            lambda logits, _: logits.argmax(-1).tolist(),
            lambda tokens: len(tokens) == limit or self._is_complete(tokens),
            capacity=capacity,
            least_free=0.5,
        ):
            yield {ordered[draft.request[1]]: self._reply(draft.tokens) for draft in finished}

    def _batch(self, longest: int, chats: int) -> tuple[SlotBatch | UncachedBatch, int]:
        if not self._model.can_decode_in_slots(longest):
            return UncachedBatch(self.network), 1
        device = self.network.device.type
        capacity = max(1, min(chats, _MOST_ROWS[device], _MOST_CACHED_TOKENS[device] // longest))
        width = _WIDEST_ROW if self._model.can_pack(_WIDEST_ROW) else longest
        return SlotBatch(self.network, capacity, width), capacity

    def _is_complete(self, tokens: list[int]) -> bool:
        # A plain model never ends: it goes on to invent the next example.
        is_plain = not self._has_template
        return tokens[-1] in self._ends or (is_plain and "\n" in self._model.text(tokens[-1:]))

    def _reply(self, tokens: list[int]) -> Answer:
        text = self._model.text(tokens)
        if not self._is_complete(tokens):
            return Answer(text, "cut_off")
        return Answer(text if self._has_template else text.partition("\n")[0], "complete")
