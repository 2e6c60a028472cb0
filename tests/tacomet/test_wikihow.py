from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacomet.errors import InputError
from tacomet.tables import TableFile
from tacomet.trip.wikihow import GoalQuestion, build_questions, hold_out, read_questions

SWAG = (
    ",video-id,fold-ind,startphrase,sent1,sent2,gold-source,ending0,ending1,ending2,ending3,label\n"
)
GOALS = ("Fry an Egg", "Wash a Dog", "Knit", "Row")


def read(text):
    return read_questions(TableFile("goals.csv", text.encode()))


@pytest.mark.parametrize(
    "cells", ["xxx,Oil the pan.", "Oil the pan.,xxx", "Oil the pan.,", "Oil,the pan."]
)
def test_the_step_is_found_in_either_of_swags_columns(cells):
    text = f"{SWAG}0,xxx,7,xxx,{cells},xxx,{','.join(GOALS)},0\n"
    assert read(text) == [GoalQuestion("Oil the pan.", GOALS, 0)]


def test_steps_that_run_together_are_split_and_their_sections_dropped():
    rows = [f"How to {goal} - Starting,Try {goal} e.g. today. Stop {goal}!,1" for goal in GOALS]
    asked = [(q.goals[q.label], q.step) for q in read("\n".join(["goal,steps,ordered?", *rows]))]
    assert asked[:2] == [(GOALS[0], "Try Fry an Egg e.g. today."), (GOALS[0], "Stop Fry an Egg!")]
    assert len(asked) == 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{SWAG}0,x,7,x,xxx,Oil it.,x,a,b,c,d,4", "goals.csv: row 2: label: '4' is not 0"),
        (f"{SWAG}0,x,7,x,xxx,xxx,x,a,b,c,d,1", "row 2: there is no step"),
        (f"{SWAG}0,x,7,x,xxx,Oil it.,x,a,b,xxx,xxx,1", "row 2: ending2 has no goal"),
        ("goal,step\nKnit,\n", "row 2: the step is empty"),
        ("goal,step\nKnit,Cast on.\nRow,Pull.\n", "goals.csv: a question needs 4 goals"),
        ("title,text\nKnit,Cast on.\n", "there is no goal or step column"),
    ],
)
def test_a_bad_file_is_refused_with_its_row_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@given(
    st.lists(st.tuples(st.sampled_from("abcdefgh"), st.sampled_from("uvwxyz"))), st.integers(0, 9)
)
def test_each_question_has_exactly_one_goal_that_has_its_step(drawn, seed):
    pairs = {(f"do {goal}", step) for goal, step in drawn} | {(goal, goal) for goal in GOALS}
    questions = build_questions(sorted(pairs), seed)
    assert {(q.goals[q.label], q.step) for q in questions} == pairs
    for step, goals, label in questions:
        assert len(set(goals)) == 4
        assert [i for i, goal in enumerate(goals) if (goal, step) in pairs] == [label]


def test_wrong_goals_resemble_the_right_one():
    eggs = {f"{verb} Eggs" for verb in ("Boil", "Fry", "Poach", "Dye")}
    goals = [*sorted(eggs), *map(str, range(50))]
    assert set(build_questions([(goal, f"Step {goal}") for goal in goals], 0)[0].goals) == eggs


@pytest.mark.parametrize("name", ["goal_step_pairs.csv", "ordering_annotations_1000.csv"])
def test_the_public_files_give_balanced_questions(public_data, name):
    questions = read_questions(TableFile.at(public_data / "wikihow" / name))
    assert 5400 < len(questions) < 5700
    assert min(Counter(q.label for q in questions).values()) > 0.23 * len(questions)
    lessons, checks = hold_out(questions, 0)
    assert len(lessons) + len(checks) == len(questions)
    assert len(checks) > 250
    assert not {q.goals[q.label] for q in lessons} & {q.goals[q.label] for q in checks}
