"""Before Python 3.11.5, as in Debian 12, `(?:ab)*+` keeps what a failed round read. `(?>ab)*+` does not."""

import pkgutil
import re
from importlib import import_module
from re import _parser

import rubrika

ONE_STEP = {"LITERAL", "NOT_LITERAL", "ANY", "IN", "ATOMIC_GROUP"}


def repeats_a_plain_group(node):
    if isinstance(node, tuple) and node[0] is _parser.POSSESSIVE_REPEAT:
        repeated = node[1][2]
        if len(repeated) > 1 or str(repeated[0][0]) not in ONE_STEP:
            return True
    return isinstance(node, tuple | list | _parser.SubPattern) and any(map(repeats_a_plain_group, node))


def patterns_in(value):
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, str) and re.search(r"\(\?.*\)(?:[*+?]|\{[\d,]+\})\+", value):
        yield re.compile(value)
    elif isinstance(value, tuple | list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from patterns_in(inner)


def test_a_plain_group_is_told_from_an_atomic_one():
    assert repeats_a_plain_group(_parser.parse("x(y|(?:ab?c)*+)"))
    assert not repeats_a_plain_group(_parser.parse("x(y|(?>ab?c)*+)[ab]++"))


def test_every_group_that_is_repeated_possessively_is_atomic():
    names = [one.name for one in pkgutil.walk_packages(rubrika.__path__, "rubrika.") if "__" not in one.name]
    values = [value for name in names for key, value in vars(import_module(name)).items() if key.isupper()]
    patterns = set(patterns_in(values))
    assert len(patterns) > 100
    assert not [one for one in patterns if repeats_a_plain_group(_parser.parse(one.pattern, one.flags))]
