"""The model file: safetensors, with the format version, recipe and checksum in its header."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from rubrika._util.files import StrPath, atomic_path, is_model_file
from rubrika.errors import ModelError
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows, starts_of

FORMAT = 4
_HEADER_KEY = "rubrika"
_LENGTH_BYTES = 8
_STATE = "state"
_NARROW_INTEGERS = (np.uint8, np.uint16, np.int32)


class Packed(NamedTuple):
    header: dict[str, Any]
    arrays: dict[str, Array]


def pack(recipe: dict[str, Any], state: dict[str, Any]) -> Packed:
    """Flatten nested state into arrays. One is the JSON of its plain values, which names the others."""
    arrays: dict[str, Array] = {}

    def put_aside(value: Any) -> Any:
        if isinstance(value, Rows):
            return {"$rows": [value.lengths, value.columns, value.values, value.width]}
        if isinstance(value, np.generic):
            return value.item()
        name = f"{len(arrays):05}"
        arrays[name] = _narrowed(value)
        if (
            arrays[name].dtype.kind in "iu"
            and arrays[name].itemsize == 4
            and value.size
            and 0 <= value.min() <= value.max() < 1 << 24
        ):
            # Feature numbers, most of a model, fit three bytes.
            arrays[name], arrays[f"{name}.high"] = (
                arrays[name].astype(np.uint16),
                (arrays[name] >> 16).astype(np.uint8),
            )
        return {"$array": name, "type": value.dtype.name}

    plain = json.dumps(state, default=put_aside, separators=(",", ":"))
    arrays[_STATE] = np.frombuffer(plain.encode(), np.uint8)
    return Packed({"format": FORMAT, "recipe": recipe, "checksum": _checksum(recipe, arrays)}, arrays)


def refuse_other_file(path: StrPath) -> None:
    """Raise if a file is there that is not a model, whole or damaged."""
    if Path(path).is_file() and Path(path).stat().st_size and not is_model_file(path):
        raise ModelError(
            f"{path}: this is not a Rubrika model, and would be lost. Give the model another name."
        )


def write(path: StrPath, packed: Packed) -> None:
    refuse_other_file(path)
    content = safetensors.numpy.save(
        packed.arrays, {_HEADER_KEY: msgspec.json.encode(packed.header).decode()}
    )
    with atomic_path(path) as draft:
        draft.write_bytes(content)


def stored_policy(path: StrPath) -> dict[str, Any]:
    """Return the policy's settings from a model's header, which a cut-off model still has; else nothing."""
    if not is_model_file(path):
        return {}
    with suppress(KeyError, ValueError), Path(path).open("rb") as file:
        header = json.loads(
            file.read(min(int.from_bytes(file.read(_LENGTH_BYTES), "little"), Path(path).stat().st_size))
        )
        return json.loads(header["__metadata__"][_HEADER_KEY])["recipe"]["tables"]["policy"]
    return {}


def read(path: StrPath) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a model file's header and state."""
    Path(path).open("rb").close()  # names a missing or unreadable file as every other command does
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = msgspec.json.decode((file.metadata() or {})[_HEADER_KEY], type=dict)
            if header["format"] > FORMAT:
                raise ModelError(
                    f"{path}: this model has format {header['format']}, and this Rubrika reads up to "
                    f"{FORMAT}. Upgrade Rubrika."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        intact = _checksum(header["recipe"], arrays) == header["checksum"]
    except (safetensors.SafetensorError, msgspec.MsgspecError, KeyError, TypeError):
        raise ModelError(
            f"{path}: not a Rubrika model, or one that was cut off. Copy it or train it again."
        ) from None
    if not intact:
        raise ModelError(
            f"{path}: the model is damaged; its checksum does not match. Copy it or train it again."
        )

    def take_back(table: dict[str, Any]) -> Any:
        if "$rows" in table:
            lengths, *rest = table["$rows"]
            rows = Rows(starts_of(lengths), *rest)
            # Kernels trust their indices.
            if not rows.starts[-1] == len(rows.columns) == len(rows.values) or rows.columns.max(
                initial=0
            ) >= max(rows.width, 1):
                raise ModelError(f"{path}: the model's arrays do not fit together. Train it again.")
            return rows
        if "$array" not in table:
            return table
        array = arrays.pop(table["$array"]).astype(table["type"], copy=False)
        if (high := arrays.pop(f"{table['$array']}.high", None)) is not None:
            array |= np.left_shift(high, 16, dtype=array.dtype)
        return array

    return header, json.loads(arrays[_STATE].tobytes(), object_hook=take_back)


def _narrowed(array: Array) -> Array:
    """Return the array in the smallest type that loses nothing."""
    array = np.asarray(array, order="C")
    if array.dtype == np.float32:
        with np.errstate(over="ignore"):
            half = array.astype(np.float16)
        return half if np.array_equal(half, array) else array
    if array.dtype.kind in "iu" and array.size:
        low, high = int(array.min()), int(array.max())
        for kind in _NARROW_INTEGERS:
            if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max:
                return array.astype(kind) if np.dtype(kind).itemsize < array.itemsize else array
    return array


def _checksum(recipe: dict[str, Any], arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(msgspec.json.encode(recipe))
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
