"""The scheme that a corpus implies, and what a corpus adds to a scheme that was given."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from rubrika._util.wording import counted, some
from rubrika.scheme.labels import fold, name_and_uri
from rubrika.scheme.profile import Profile
from rubrika.scheme.scheme import Rubric, Scheme

_LONGEST_ACRONYM = 4


def scheme_of(labels: Iterable[str], given: Scheme | None, implied: Scheme | None) -> Scheme:
    """Return the scheme that was given, else the one that the files imply, else one made of the labels."""
    if given is None:
        return derive_scheme(labels) if implied is None else implied
    return given if implied is None else informed(given, implied)


def informed(scheme: Scheme, witness: Scheme) -> Scheme:
    """Give a scheme the place in the record, and the forms of headings, that another has seen in records."""
    if witness.profile is None or (scheme.profile and scheme.profile.name != witness.profile.name):
        return scheme
    rubrics = (
        replace(rubric, heading=witness[rubric.id].heading)
        if rubric.id in witness and len(witness[rubric.id].heading) > len(rubric.heading)
        else rubric
        for rubric in scheme
    )
    return hung_by_number(scheme.with_rubrics(rubrics, witness.profile))


def placed(scheme: Scheme, profile: Profile) -> Scheme:
    """Give a scheme another profile. Its numbers stay as short as they are."""
    depth = scheme.profile.depth if scheme.profile else 0
    return hung_by_number(scheme.with_rubrics(scheme, replace(profile, depth=profile.depth or depth)))


def hung_by_number(scheme: Scheme) -> Scheme:
    """Give a classification that lists its classes flat the hierarchy that their numbers imply."""
    profile = scheme.profile
    if profile is None or not profile.step or any(rubric.parents for rubric in scheme):
        return scheme
    ids = {rubric.notation or rubric.id: rubric.id for rubric in scheme if not rubric.retired}
    above = {id_: [ids[each] for each in profile.above(number) if each in ids] for number, id_ in ids.items()}
    return scheme.with_rubrics(replace(each, parents=tuple(above.get(each.id, ())[:1])) for each in scheme)


def derive_scheme(labels: Iterable[str]) -> Scheme:
    """Make each label a rubric. Those that differ only in case, spacing or a final stop are one."""
    counts = Counter(labels)
    named = {both[1]: both[0] for label in sorted(counts) if (both := name_and_uri(label))}
    known = {fold(each) for pair in named.items() for each in pair}
    counts = Counter(
        {label: n for label, n in counts.items() if not name_and_uri(label) and fold(label) not in known}
    )
    spellings: dict[str, list[str]] = {}
    for label in sorted(counts, key=lambda label: (counts[label], label), reverse=True):
        spellings.setdefault(fold(label).rstrip(" .") or label, []).append(label)
    varied = [each for each in spellings.values() if len(each) > 1]
    # US is not us, unless longer labels show that capitals are only somebody's habit.
    habit = any(len(label) > _LONGEST_ACRONYM + 1 and label.isupper() for each in varied for label in each)
    ids, joined, apart = [], [], []
    for key, each in spellings.items():
        groups = [each]
        if len(each) > 1 and len(key) <= _LONGEST_ACRONYM and not habit:
            groups = [[label for label in each if label.isupper() == upper] for upper in (True, False)]
            groups = [group for group in groups if group]
        chosen = [min(group, key=lambda label: label.endswith(".")) for group in groups]
        ids += chosen
        joined += [" = ".join(map(repr, group)) for group in groups if len(group) > 1]
        apart += [" and ".join(map(repr, chosen))] if len(chosen) > 1 else []
    scheme = Scheme([*map(Rubric, ids), *(Rubric(uri, {"": name}, uri=uri) for uri, name in named.items())])
    if joined:
        scheme.notes.append(f"Joined the spellings of {counted(len(joined), 'label')}: {some(joined, 3)}.")
    if apart:
        scheme.notes.append(f"Kept an acronym apart from the word that it spells: {some(apart, 3)}.")
    return scheme


def grown(scheme: Scheme, labels: Iterable[str]) -> Scheme:
    """Add rubrics for labels that the scheme does not have. A class number hangs in its hierarchy."""
    profile = scheme.profile
    if profile is None or not profile.is_classification:
        return scheme.with_rubrics(
            [*scheme, *(each for each in derive_scheme(labels) if each.id not in scheme)]
        )
    known = {rubric.notation or rubric.id: rubric.id for rubric in scheme}
    classes = classes_of(sorted({profile.class_number(label) or label for label in labels}), profile)
    new = (each for each in classes if each.id not in known and each.id not in scheme)
    return scheme.with_rubrics(
        [
            *scheme,
            *(replace(each, parents=tuple(known.get(id_, id_) for id_ in each.parents)) for each in new),
        ]
    )


def classes_of(numbers: Iterable[str], profile: Profile) -> list[Rubric]:
    """Return these classes and all above them, each under the one that its number implies."""
    parents: dict[str, tuple[str, ...]] = {}
    for number in numbers:
        way_up = [number, *profile.above(number)]
        parents |= {each: tuple(way_up[level : level + 1]) for level, each in enumerate(way_up, 1)}
    return [Rubric(number, parents=above, notation=number) for number, above in parents.items()]
