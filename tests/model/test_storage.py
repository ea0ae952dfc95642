import errno
import json
import os

import numpy as np
import pytest
import safetensors.numpy

import rubrika
from rubrika.errors import ModelError
from rubrika.model import storage
from tests.samples import sample_corpus


def test_a_loaded_model_gives_the_same_results_and_the_same_file(model, model_path, tmp_path):
    loaded, documents = rubrika.load(model_path), sample_corpus(80, seed=3)
    assert loaded.classify(documents, top=5) == model.classify(documents, top=5)
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model_path.read_bytes()
    assert loaded.fingerprint == model.fingerprint


@pytest.mark.parametrize(
    "array",
    [
        np.float32([0.5, 1e30]),
        np.float32([[0.5], [2]]),
        np.int64([-1, 70_000]),
        np.uint64([2**63]),
        np.array([True]),
    ],
)
def test_arrays_come_back_exactly(array, tmp_path):
    storage.write(tmp_path / "model", storage.pack({}, {"nested": [{"array": array}]}))
    np.testing.assert_array_equal(
        storage.read(tmp_path / "model")[1]["nested"][0]["array"], array, strict=True
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[: len(content) // 2], "cut off"),
        (lambda content: b"", "not a Rubrika model"),
        (lambda content: b"id,text\n1,wheat\n", "not a Rubrika model"),
        (lambda content: safetensors.numpy.save({"weights": np.ones(2)}), "not a Rubrika model"),
        (lambda content: content[:-99] + bytes([content[-99] ^ 1]) + content[-98:], "damaged"),
        (lambda content: safetensors.numpy.save({}, {"rubrika": json.dumps({"format": 99})}), "Upgrade"),
    ],
)
def test_a_bad_file_is_refused_by_name(model_path, tmp_path, spoil, message):
    path = tmp_path / "spoilt.rubrika"
    path.write_bytes(spoil(model_path.read_bytes()))
    with pytest.raises(ModelError, match=f"spoilt.rubrika.*{message}"):
        rubrika.load(path)


def test_a_symlink_is_read_and_written_through(model, tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    model.save(link)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert rubrika.load(link).fingerprint == model.fingerprint


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_and_no_litter(model, tmp_path, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    path = tmp_path / "model"
    model.with_promise(0.9).save(path)
    old = path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        model.save(path)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("model", old)]
