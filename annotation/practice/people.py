"""Simulated people, careful or careless."""

import random
from collections.abc import Callable, Mapping, Sequence

from annotation.practice.pages import Item
from tacomet.simulated import careful_fields, careless_fields

AnswerKey = Callable[[Sequence[str]], Mapping[str, str]]  # from an item's texts to form fields

ID_PREFIX = "SIMULATED"
_READING_RATE = 20  # characters a second
_READ_AT_A_GLANCE = 200


class Person:
    def __init__(self, number: int, seed: int, careless: float, key: AnswerKey | None) -> None:
        self.id = f"{ID_PREFIX}{number:04d}"
        self.random = random.Random(f"{seed} {number}")
        self.careless = self.random.random() < careless
        self.hits_left = self.random.randint(3, 30)
        self._key = key
        self._habit = self.random.random()

    def seconds(self, item: Item) -> float:
        if self.careless:
            return self.random.uniform(0.3, 0.8)
        reading = max(0, sum(map(len, item.texts)) - _READ_AT_A_GLANCE) / _READING_RATE
        return reading + self.random.uniform(6, 14) * (1 + len(item.asked)) / 2

    def answer(self, item: Item) -> dict[str, str]:
        texts = [text.strip() for text in item.texts]
        known = self._key(texts) if self._key and not self.careless else {}
        fields = {}
        for asked in item.asked:
            if self.careless:
                given = careless_fields(asked.control, self._habit)
            else:
                hidden = random.Random("\n".join(sorted(texts))).random()
                given = careful_fields(asked.control, hidden, self.random)
            for name, text in given.items():
                fields[asked.prefix + name + asked.suffix] = known.get(asked.prefix + name, text)
        return fields
