"""wikiHow's goal inference (Zhang et al., 2020): given a step, pick its goal among four.

A file either holds the questions, in the benchmark's SWAG layout, or goals with their steps, from
which questions are built.
"""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tacomet.errors import InputError, quoted
from tacomet.tables import Column, TableFile, name_key, read_header, read_table

CHOICES = 4

_SWAG = (
    Column("sent1", required=False),
    Column("sent2", required=False),
    *(Column(f"ending{index}") for index in range(CHOICES)),
    Column("label"),
)
_GOAL, _STEP, _STEPS = Column("goal"), Column("step"), Column("steps")
_UNUSED_CELL = "xxx"  # what fills the SWAG columns that the task has no use for
_BETWEEN_STEPS = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|(?<!\s)[^\S\n]*+\n\s*")
_RIVALS = 8  # the goals most like the right one, from which each question draws its three
_COMMONEST_WORD = 500  # goals; a word in more says little, and comparing them all would be slow
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.05, 300


class GoalQuestion(NamedTuple):
    step: str
    goals: tuple[str, ...]
    label: int


def read_questions(file: TableFile, seed: int = 0) -> list[GoalQuestion]:
    names = {name_key(name) for name in read_header(file, (*_SWAG, _GOAL, _STEP, _STEPS))}
    if any(name.startswith("ending") for name in names):
        return read_table(file, _SWAG, _question)
    if "steps" in names and "step" not in names:
        rows = read_table(file, (_GOAL, _STEPS), _goal_and_steps)
    else:
        rows = read_table(file, (_GOAL, _STEP), _goal_and_step)
    try:
        return build_questions((pair for row in rows for pair in row), seed)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def _question(first: str, second: str, *rest: str) -> GoalQuestion:
    *goals, label = rest
    step = " ".join(part for part in (first, second) if part and part != _UNUSED_CELL)
    if not step:
        raise InputError("there is no step in sent1 or sent2")
    for index, goal in enumerate(goals):
        if goal in ("", _UNUSED_CELL):
            raise InputError(f"ending{index} has no goal; each question needs {CHOICES}")
    if not re.fullmatch(r"[0-3](\.0*)?", label):
        raise InputError(f"label: {quoted(label)} is not 0, 1, 2 or 3")
    return GoalQuestion(step, tuple(goals), int(label[0]))


def _goal_and_step(goal: str, step: str) -> list[tuple[str, str]]:
    if not goal or not step:
        raise InputError(f"the {'step' if goal else 'goal'} is empty")
    return [(goal, step)]


def _goal_and_steps(title: str, steps: str) -> list[tuple[str, str]]:
    """The ordering annotation: `How to Goal - Section`, and its steps run together."""
    goal = title.removeprefix("How to ").partition(" - ")[0].strip()
    return [pair for step in _BETWEEN_STEPS.split(steps) for pair in _goal_and_step(goal, step)]


def build_questions(pairs: Iterable[tuple[str, str]], seed: int) -> list[GoalQuestion]:
    """One for each goal and step. A wrong goal resembles the right one, and never has that step."""
    spelled: dict[str, str] = {}
    goals_of: dict[str, set[str]] = defaultdict(set)
    asked: dict[tuple[str, str], str] = {}
    for goal, step in pairs:
        goal = spelled.setdefault(name_key(goal), goal)
        goals_of[name_key(step)].add(goal)
        asked.setdefault((goal, name_key(step)), step)
    goals, chance = list(spelled.values()), random.Random(f"{seed} wikihow")
    rivals, questions = dict(_rivals(goals)), []
    for (goal, key), step in asked.items():
        near = [rival for rival in rivals[goal] if rival not in goals_of[key]]
        # Enough that three are left, if there are three, once this step's own goals are dropped.
        spare = chance.sample(goals, min(len(goals), CHOICES - 1 + len(goals_of[key])))
        candidates = dict.fromkeys(chance.sample(near, len(near)) + spare)
        wrong = [other for other in candidates if other not in goals_of[key]][: CHOICES - 1]
        if len(wrong) == CHOICES - 1:
            label = chance.randrange(CHOICES)
            questions.append(GoalQuestion(step, (*wrong[:label], goal, *wrong[label:]), label))
    if not questions:
        raise InputError(f"a question needs {CHOICES} goals, of which only one has its step")
    return questions


def _rivals(goals: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """For each goal, those that share the rarest words with it."""
    words = {goal: list(dict.fromkeys(re.findall(r"\w+", goal.casefold()))) for goal in goals}
    having: Mapping[str, list[str]] = defaultdict(list)
    for goal in goals:
        for word in words[goal]:
            having[word].append(goal)
    for goal in goals:
        likeness: dict[str, float] = defaultdict(float)
        for others in (having[word] for word in words[goal]):
            rarity = math.log(len(goals) / len(others))
            for other in others if len(others) <= _COMMONEST_WORD else ():
                likeness[other] += rarity
        likeness.pop(goal, None)
        yield goal, [other for other, _ in Counter(likeness).most_common(_RIVALS)]


def hold_out(
    questions: Sequence[GoalQuestion], seed: int
) -> tuple[list[GoalQuestion], list[GoalQuestion]]:
    """Those to learn from and a few to check with, which share no right goal."""
    counts = Counter(question.goals[question.label] for question in questions)
    room, held = min(_MOST_HELD_OUT, int(len(questions) * _HELD_OUT_SHARE)), set()
    for goal in random.Random(f"{seed} held out").sample(list(counts), len(counts)):
        if counts[goal] <= room:
            held.add(goal)
            room -= counts[goal]
    lessons = [question for question in questions if question.goals[question.label] not in held]
    return lessons, [question for question in questions if question.goals[question.label] in held]
