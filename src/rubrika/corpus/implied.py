"""The scheme that a corpus's files imply, and its labels as their vocabulary spells them."""

from collections import Counter

from msgspec.structs import replace

from rubrika._util.wording import counted, some
from rubrika.corpus.corpus import Corpus
from rubrika.corpus.minus_one import settle_minus_one
from rubrika.corpus.options import ReadContext, ReadOptions
from rubrika.errors import InputError
from rubrika.scheme.deriving import classes_of, informed
from rubrika.scheme.profile import Profile, find_profile, profile_of_code, shipped_profiles
from rubrika.scheme.scheme import Rubric, Scheme

_FEW_CLASSES = 20


def asked_profile(options: ReadOptions) -> Profile | None:
    """Return the profile that the options settle: the one named, or else that of their scheme."""
    own = options.scheme.profile if options.scheme is not None else None
    named = find_profile(options.vocabulary) if options.vocabulary else None
    if own and named and own.name != named.name and {own.name, named.name} <= shipped_profiles().keys():
        raise InputError(
            f"The scheme is {own.name}, but labels are to be taken from {named.name}. Leave out --vocabulary."
        )
    profile = named if named and (not own or named != profile_of_code(own.name)) else own
    return profile and replace(profile, depth=options.depth or profile.depth)


def settle_labels(corpus: Corpus, reading: ReadContext) -> Scheme | None:
    """Return the scheme that the files imply, if any. Class numbers are tidied and shortened in place."""
    settle_minus_one(corpus, reading)
    options, described = reading.options, dict(reading.rubrics)
    profile = reading.catalogue.get("profile")
    if profile is None and (options.vocabulary or options.depth):
        if (profile := asked_profile(options)) is None:
            raise InputError("--depth needs to know the vocabulary. Add one, such as --vocabulary ddc.")
        if profile.name not in shipped_profiles() and profile.code == options.vocabulary:
            reading.note(
                f"No profile is called {profile.code!r}, so MARC will have these labels in 650 with that "
                f"code in $2. The profiles are {', '.join(shipped_profiles())}."
            )
        if options.scheme is None or not profile.is_classification:
            _respell(corpus, profile, reading)
    if profile is None and not described:
        return None
    if options.scheme is not None and profile is not None:
        return informed(options.scheme, Scheme(described.values(), profile=profile))
    if profile is not None and profile.is_classification:
        uses = Counter(corpus.labels())
        if 2 * (lone := sum(count == 1 for count in uses.values())) > len(uses) > _FEW_CLASSES:
            reading.note(
                f"{lone:,} of the {len(uses):,} class numbers are used only once. Shorter ones are learnt "
                "better: give --depth, as in --depth 3."
            )
        return Scheme(classes_of(uses, profile), profile=profile)
    names = {name for rubric in described.values() for name in rubric.names.values()}
    if profile is not None:
        _join_namesakes(corpus, described)
    mentioned = set(corpus.labels()) - described.keys() - names
    return Scheme([*described.values(), *map(Rubric, mentioned)], profile=profile)


def _respell(corpus: Corpus, profile: Profile, reading: ReadContext) -> None:
    spelt = {label: profile.shortened(label) for label in set(corpus.labels())}
    if odd := sorted(repr(label) for label, number in spelt.items() if not number):
        if len(odd) == len(spelt):
            raise InputError(f"No label is a number of {profile.name}: {some(odd)}. Check the label column.")
        reading.note(f"Left out {counted(len(odd), 'label')} that are no class numbers: {some(odd)}.")
    _relabel(corpus, spelt)


def _join_namesakes(corpus: Corpus, described: dict[str, Rubric]) -> None:
    """A heading may have its identifier in some records and lack it in others."""
    identified = [rubric for rubric in described.values() if rubric.name() != rubric.id]
    uses = Counter(rubric.name() for rubric in identified)
    ids = {rubric.name(): rubric.id for rubric in identified if uses[rubric.name()] == 1}
    if bare := ids.keys() & described.keys():
        _relabel(corpus, ids)
        for id_ in bare:
            del described[id_]


def _relabel(corpus: Corpus, labels: dict[str, str]) -> None:
    for document in corpus:
        if document.labels:
            spelt = (labels.get(label, label) for label in document.labels)
            document.labels = tuple(dict.fromkeys(filter(None, spelt))) or None
