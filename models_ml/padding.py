"""Rows of unequal length as one tensor."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


def padded(rows: Sequence[Sequence[int]], fill: int = 0, multiple: int = 1) -> Tensor:
    table = np.full((len(rows), rounded_up(max(map(len, rows)), multiple)), fill, np.int64)
    for place, row in zip(table, rows, strict=True):
        place[: len(row)] = row
    return torch.from_numpy(table)


def rounded_up(number: int, multiple: int) -> int:
    return number + -number % multiple
