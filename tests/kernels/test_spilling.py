import errno
import mmap
import os

import numpy as np
import pytest

import rubrika
from rubrika.kernels import spilling
from tests.samples import sample_corpus, sample_scheme

pytestmark = pytest.mark.skipif(not spilling._CAN_SPILL, reason="this system keeps all arrays in memory")
resource = pytest.importorskip("resource")


@pytest.fixture(autouse=True)
def eagerly(monkeypatch):
    monkeypatch.setattr(spilling, "_LEAST_BYTES", 4096)
    monkeypatch.setattr(spilling, "_SECONDS_BETWEEN_RELEASES", 0)


def test_a_released_array_keeps_its_values():
    array = spilling.spilled.empty(5000, np.float32)
    array[:] = np.arange(5000)
    spilling.spilled.release()
    assert isinstance(array.base.base.obj, mmap.mmap)
    assert array.tolist() == list(range(5000))


def test_without_room_on_the_disk_it_stays_in_memory(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "posix_fallocate", full)
    assert spilling.spilled.empty(5000, np.float32).base is None


@pytest.mark.parametrize("room", [3000, 10_000, 1 << 30])
def test_a_growing_array_is_whole_however_much_room_the_disk_has(room):
    parts, growing = np.array_split(np.arange(5000, dtype=np.uint32), 7), spilling.Growing(np.uint32)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        for part in parts:
            growing.append(part)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert growing.whole().tolist() == list(range(5000))


def test_the_model_is_the_same(model, monkeypatch):
    monkeypatch.setattr("rubrika.text.analyser._KEYS_AT_ONCE", 500)
    assert rubrika.train(sample_corpus(600), sample_scheme(), language="en").fingerprint == model.fingerprint
