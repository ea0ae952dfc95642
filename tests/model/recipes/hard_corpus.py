"""A seeded corpus with several kinds of rubric, each calling for another part of the default recipe."""

import random
from itertools import permutations, product

from rubrika import Corpus, Document, Rubric, Scheme

_RANDOM = random.Random(0)


def _words(count):
    syllables = [a + b for a, b in product("bdfgklmnprtvz", "aiou")]
    return ["".join(_RANDOM.choices(syllables, k=4)) for _ in range(count)]


FILLERS, SWITCHES = _words(400), [_words(5) for _ in range(4)]
# Rare, and named by a phrase of everyday words. Its reverse names another.
NAMED = {f"named-{n}": pair for n, pair in enumerate(permutations(FILLERS[:40], 2))}
# Rare, and named in a language that no document is in: each name joins two stems that other names have too.
_STEMS = list(zip(_words(80), _words(80), strict=True))
FOREIGN = {f"foreign-{n}": pair for n, pair in enumerate(product(_STEMS[:40], _STEMS[40:]))}
# Shown by one phrase of everyday words, in a text that is otherwise about anything.
MARKED = {f"marked-{n}": pair for n, pair in enumerate(list(permutations(FILLERS[40:48], 2))[:50])}
# Given by custom to each pairing of two subjects, so no word leans to any.
_SUBJECTS = [_words(3) for _ in range(24)]
CUSTOM = [
    (a + b, f"custom-{(i + j) % 12}")
    for i, a in enumerate(_SUBJECTS[:12])
    for j, b in enumerate(_SUBJECTS[12:])
]


def hard_scheme():
    names = {id_: " ".join(pair) for id_, pair in NAMED.items()}
    names |= {id_: first[1] + second[1] for id_, (first, second) in FOREIGN.items()}
    others = [*MARKED, *sorted({id_ for _, id_ in CUSTOM}), "either-0", "either-1", "either-2"]
    return Scheme(Rubric(id_, {"en": names.get(id_, "unnamed")}) for id_ in [*names, *others])


def hard_corpus(size, seed=0, switches=False):
    rng, documents = random.Random(seed), []
    for number in range(size):
        words, kind = rng.choices(FILLERS[40:], k=12) + rng.sample(FILLERS[40:48], 2), number % 4
        if kind == 0:
            label, pair = rng.choice(list(NAMED.items()))
            words.append(" ".join(pair))
        elif kind == 1:
            label, pair = rng.choice(list(FOREIGN.items()))
            words += [word for word, _ in pair]
        elif kind == 2:
            label, pair = rng.choice(list(MARKED.items()))
            words.append(" ".join(pair))
        else:
            subjects, label = rng.choice(CUSTOM)
            words += subjects
        # Common, correlated, and given when a text has just one of two sets of words.
        on = [switches and rng.random() < 0.5 for _ in SWITCHES]
        words += [word for some, is_on in zip(SWITCHES, on, strict=True) if is_on for word in some]
        labels = [label, *(f"either-{n}" for n in range(3) if on[n] != on[n + 1])]
        rng.shuffle(words)
        documents.append(Document(f"{seed}-{number}", " ".join(words), tuple(labels)))
    return Corpus(documents)
