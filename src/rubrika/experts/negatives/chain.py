"""Reading a recipe's chain of negative selection, such as `["common(95)", "random(20, 7000)"]`."""

import math
import re
from typing import NamedTuple

from rubrika.errors import RecipeError, offer_choices


class Step(NamedTuple):
    operator: str
    numbers: tuple[float, ...]


class _Number(NamedTuple):
    meaning: str
    example: float
    least: float
    most: float = math.inf


_DISTANCE = _Number("a distance from 0 to 1", 0.3, 0, 1)
_DOCUMENTS = _Number("a number of documents, 1 or more", 7000, 1)
_OPERATORS: dict[str, tuple[_Number, ...]] = {
    "negative": (),
    "common": (_Number("a percentage from 0 to 100", 95, 0, 100),),
    "dsim": (_DISTANCE,),
    "rsim": (_DISTANCE,),
    "random": (_Number("how many negatives for each positive, above 0", 20, math.ulp(0)), _DOCUMENTS),
    "sib": (),
    "near": (_DOCUMENTS,),
    "far": (_DOCUMENTS,),
    "shortlisted": (),
}


def parse_chain(chain: tuple[str, ...]) -> list[Step]:
    return [_parse_step(text) for text in chain]


def _parse_step(text: str) -> Step:
    name = text.partition("(")[0].strip()
    if name not in _OPERATORS:
        raise RecipeError(f"negatives.chain: unknown operator {name!r}. {offer_choices(name, _OPERATORS)}")
    wanted, numbers = _OPERATORS[name], _numbers(text.strip().removeprefix(name))
    if numbers is not None and len(numbers) == len(wanted):
        pairs = zip(numbers, wanted, strict=True)
        if all(math.isfinite(number) and kind.least <= number <= kind.most for number, kind in pairs):
            return Step(name, numbers)
    example = f"{name}({', '.join(str(kind.example) for kind in wanted)})" if wanted else name
    takes = ", and ".join(kind.meaning for kind in wanted) or "no number"
    raise RecipeError(f'negatives.chain: {text!r} is not valid: {name} takes {takes}. Write "{example}".')


def _numbers(brackets: str) -> tuple[float, ...] | None:
    match = re.fullmatch(r"(?:\((.*)\))?", brackets.strip())
    if match is None:
        return None
    inside = (match[1] or "").strip()
    try:
        return tuple(map(float, inside.split(","))) if inside else ()
    except ValueError:
        return None
