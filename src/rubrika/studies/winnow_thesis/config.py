"""The configuration of Sychra's program: an INI file, `key=value` arguments, and sweeps over both."""

import glob
import math
import re
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from rubrika._util.files import StrPath
from rubrika.errors import InputError, RecipeError, offer_choices
from rubrika.experts.linear.winnow import Demotion, Promotion, Threshold, WinnowSettings
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import read_bytes
from rubrika.settings import Count, Natural, NonNegative, Percent, Settings
from rubrika.text.features import Features

MOST_RUNS = 10_000
_SECTIONS = ("train", "test", "stoplist", "variables")
_TIED = re.compile(r"2\s*-\s*al(f|ph)a", re.IGNORECASE)
_TRUTHS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


class Variables(Settings, frozen=True, rename="camel"):
    """The thesis's keys, and then those of the extensions that its program lacked."""

    alfa: Promotion = 1.1
    beta: Demotion = 0.9
    theta: Threshold = 1.0
    max_rounds: Count = 50
    min_precision: Percent = 90.0
    min_document_length: Natural = 20
    use_balanced: bool = True
    min_documents: Natural = 20
    weight_type: Literal["binary", "count", "sqrt"] = "binary"
    split_used: Literal["lewis", "apte", "none"] = "none"
    verbose: bool = True
    stop_list: str = ""
    """A file or "none", in place of the [stoplist] section."""
    theta_minus: NonNegative | None = None
    theta_plus: NonNegative | None = None
    normalise: bool = False
    discard: bool = False
    shuffle: bool = False

    def winnow(self) -> WinnowSettings:
        ends = tuple(self.theta if end is None else end for end in (self.theta_minus, self.theta_plus))
        if not ends[0] <= self.theta <= ends[1]:
            raise RecipeError(f"theta ({self.theta:g}) must lie between thetaMinus and thetaPlus.")
        return WinnowSettings(
            features=Features(strength=self.weight_type, idf=0, norm="l1" if self.normalise else "none"),
            balanced=self.use_balanced,
            promotion=self.alfa,
            demotion=self.beta,
            threshold=self.theta,
            threshold_range=ends if ends[0] < ends[1] else (),
            max_rounds=self.max_rounds,
            min_precision=self.min_precision,
            discard=self.discard,
            shuffle=self.shuffle,
        )


_FIELDS = {field.encode_name: field for field in msgspec.structs.fields(Variables)}
_KEYS = {key.lower(): key for key in _FIELDS} | {"alpha": "alfa", "normalize": "normalise"}


class Setup(NamedTuple):
    """One run."""

    train: tuple[Path, ...]
    test: tuple[Path, ...]
    stop_lists: tuple[Path, ...] = ()
    variables: Variables = Variables()
    swept: tuple[tuple[str, str], ...] = ()
    """The keys that take several values in the sweep, each with its value in this run."""


class _Given(NamedTuple):
    text: str
    place: str
    folder: Path


def read_config(path: StrPath, assignments: Iterable[str] = ()) -> list[Setup]:
    """Return a run for each combination of values. `assignments` are `key=value`, and outrank the file."""
    sections = _sections(Path(path))
    train, test, stop_lists = (_files(sections[name], name) for name in _SECTIONS[:3])
    for name, files in (("train", train), ("test", test)):
        if not files:
            raise InputError(f"{path}: no file is listed under [{name}]. Add one to a line.")
    lines = [*sections["variables"], *(_Given(text, f"Argument {text!r}", Path()) for text in assignments)]
    choices = dict(map(_choices, lines))
    if (runs := math.prod(map(len, choices.values()))) > MOST_RUNS:
        raise RecipeError(f"This sweep has {runs:,} runs, and the limit is {MOST_RUNS:,}. Give fewer values.")
    setups = []
    for combination in product(*choices.values()):
        given = dict(zip(choices, combination, strict=True))
        swept = tuple((key, value.text) for key, value in given.items() if len(choices[key]) > 1)
        lists = stop_lists
        if "stopList" in given:
            lists = (
                () if given["stopList"].text.lower() == "none" else _files([given["stopList"]], "stoplist")
            )
        setups.append(Setup(train, test, lists, _variables(given, choices), swept))
    return setups


def _sections(path: Path) -> dict[str, list[_Given]]:
    found: dict[str, list[_Given]] = {}
    lines = None
    for place, text in _lines(path):
        if heading := re.fullmatch(r"\[(.*)\]", text):
            name = heading[1].strip().lower()
            name = name if name in _SECTIONS else _SECTIONS[min(len(found), len(_SECTIONS) - 1)]
            if name in found:
                raise InputError(f"{place}: {text} would be a second [{name}]. Use: {', '.join(_SECTIONS)}.")
            lines = found[name] = []
        elif lines is None:
            raise InputError(f"{place}: this stands before any section. Begin the file with [train].")
        else:
            lines.append(_Given(text, place, path.parent))
    return {name: found.get(name, []) for name in _SECTIONS}


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(decode(read_bytes(path), str(path)).splitlines(), 1):
        if (text := line.partition(";")[0].strip()) and not text.startswith("#"):
            yield f"{path}, line {number}", text


def _files(lines: list[_Given], section: str) -> tuple[Path, ...]:
    """A line is `name` or `key = name`, where the name may be a pattern."""
    files: list[Path] = []
    for text, place, folder in lines:
        matches: list[str] = []
        for name in (text, text.partition("=")[2]):
            name = name.strip().strip('"')
            for pattern in (glob.escape(name), name):
                matches = matches or glob.glob(pattern, root_dir=folder)  # noqa: PTH207 (it may be absolute)
        if not matches and not text.endswith("="):
            raise InputError(
                f"{place}: no file for [{section}] is called {text!r}. Names start from {folder.resolve()}."
            )
        files += [folder / match for match in sorted(matches)]
    return tuple(dict.fromkeys(files))


def _choices(line: _Given) -> tuple[str, list[_Given]]:
    key, equals, values = (part.strip() for part in line.text.partition("="))
    if not equals:
        raise RecipeError(f"{line.place}: write key=value, as in alfa=1.2.")
    if key.lower() not in _KEYS:
        raise RecipeError(f"{line.place}: unknown key {key!r}. {offer_choices(key, _FIELDS)}")
    key = _KEYS[key.lower()]
    texts = [value.strip().strip('"') for value in values.split(",")]
    return key, [
        line._replace(text=text or ("none" if key in ("splitUsed", "stopList") else "")) for text in texts
    ]


def _variables(given: dict[str, _Given], choices: dict[str, list[_Given]]) -> Variables:
    values: dict[str, Any] = {}
    for key in sorted(given):  # alfa comes before the beta that may be tied to it
        text, place, _ = given[key]
        value: Any = text if key == "stopList" else _TRUTHS.get(text.lower(), text.lower())
        if key == "beta" and _TIED.fullmatch(text):
            value = round(2 - values.get("alfa", Variables().alfa), 12)
        try:
            values[_FIELDS[key].name] = msgspec.convert(value, _FIELDS[key].type, strict=False)
        except msgspec.ValidationError as error:
            advice = f"{str(error).removesuffix(', got `str`')}."
            if advice.startswith("Invalid enum"):
                advice = offer_choices(text, _FIELDS[key].type.__args__)
            elif len(choices[key]) > 1:
                advice += " A comma separates the values of a sweep; write decimals with a point."
            raise RecipeError(f"{place}: {key} cannot be {text!r}. {advice}") from None
    variables = Variables(**values)
    variables.winnow()
    return variables
