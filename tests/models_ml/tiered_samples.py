"""Model-written pairs: two base stories of different lengths, one of them with two variants."""

from tacomet.trip import Example, Problem, SentenceStates, Story
from tacomet.trip.attributes import INDEX_OF

# A sentence, the entities that it names, and (entity, attribute, precondition, effect) if any.
_PLUGS = ("Al plugs in a lamp.", ("Al", "lamp"), ("lamp", "power", 1, 2))
_UNPLUGS = ("Al unplugs a lamp.", ("Al", "lamp"), ("lamp", "power", 2, 1))
_LIGHTS = ("The lamp shines.", ("lamp",), ("lamp", "power", 2, 2))
_READS = ("Al reads a book.", ("Al", "book"), ("Al", "conscious", 2, 2))
_BURNS = ("Al burns up a book.", ("Al", "book"), ("book", "exist", 2, 1))
_OPENS = ("Jo opens a jar.", ("Jo", "jar"), ("jar", "open", 1, 2))
_SEALS = ("Jo seals a jar with wax.", ("Jo", "jar", "wax"), ("jar", "open", 2, 1))
_RAINS = ("It rains.", (), None)
_POURS = ("Jo pours from the jar.", ("Jo", "jar"), ("jar", "open", 2, 2))
_SHELVES = ("Jo shelves it.", ("Jo", "jar"), ("jar", "location", 3, 3))


def _states(change):
    if not change:
        return SentenceStates({}, {})
    entity, attribute, *values = change
    return SentenceStates(*({(entity, INDEX_OF[attribute]): value} for value in values))


def _example(name, plausible, implausible, conflict):
    stories = [Story(*list(zip(*lines, strict=True))[:2]) for lines in (plausible, implausible)]
    states = [tuple(_states(line[2]) for line in lines) for lines in (plausible, implausible)]
    return Example(name, name[0], Problem(tuple(stories)), 0, conflict, tuple(states))


_LAMP, _JAR = (_PLUGS, _LIGHTS, _READS), (_OPENS, _RAINS, _POURS, _SHELVES)
EXAMPLES = [
    _example("1-C0", _LAMP, (_UNPLUGS, _LIGHTS, _READS), (0, 1)),
    _example("1-C1", _LAMP, (_PLUGS, _BURNS, _READS), (1, 2)).swapped(),
    _example("2-C0", _JAR, (_SEALS, _RAINS, _POURS, _SHELVES), (0, 2)),
]
PROBLEMS = [example.problem for example in EXAMPLES]

GOALS_AND_STEPS = """goal,step
Boil an Egg,Heat the water.
Boil an Egg,Peel off the shell.
Fry an Egg,Oil the pan.
Wash a Dog,Lather its coat.
Walk a Dog,Clip on the leash.
Plant a Tree,Dig a hole.
"""
