import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rubrika.kernels.hashing import KeyIndex, hash_ids, number_keys

KEYS = st.lists(st.integers(0, 2**64 - 1) | st.integers(0, 5))


@given(KEYS, KEYS)
def test_numbering_and_finding_equal_a_dict(keys, others):
    expected = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    numbers, firsts = number_keys(np.array(keys, np.uint64))
    assert numbers.tolist() == [expected[key] for key in keys]
    assert firsts.tolist() == [keys.index(key) for key in expected]
    found = KeyIndex(np.array(list(expected), np.uint64)).find(np.array(others + keys, np.uint64))
    assert found.tolist() == [expected.get(key, -1) for key in others + keys]


def test_ids_hash_to_the_outputs_of_splitmix64_seeded_with_0():
    hashes = hash_ids(np.array([-1, 0, 1, 2], np.int32))
    assert hashes.tolist() == [0, 0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
