"""Finding an encoder's files in a folder or on the Hugging Face hub."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from rubrika.errors import RecipeError, import_extra

_USUAL_GRAPH = "onnx/model.onnx"
_WEIGHTS = ("*.safetensors", "*pytorch_model*.bin")
_SMALL_FILES = ("*.json", "*.txt", "*.model")


class Files(NamedTuple):
    folder: Path
    own: tuple[Path, ...]
    """Those that make it the encoder that it is. For ONNX: the tokeniser, the graph and its weights."""
    is_onnx: bool


def files_in_folder(folder: Path, graph: str) -> Files:
    """Prefer the model's weights to a graph that was not asked for."""
    tokenizer = folder / "tokenizer.json"
    for pattern in () if graph else _WEIGHTS:
        if weights := sorted([*folder.glob(pattern), *folder.glob(f"[0-9]*/{pattern}")]):
            return Files(folder, (*filter(Path.is_file, [tokenizer]), *weights), is_onnx=False)
    path = folder / (graph or _USUAL_GRAPH)
    path = path if path.is_file() else folder / path.name
    if missing := [file.name for file in (tokenizer, path) if not file.is_file()]:
        raise RecipeError(
            f"{folder}: has no {' and no '.join(missing if graph else ['model.safetensors', *missing])}. "
            "Name the folder of a sentence-transformers model, or of one exported to ONNX."
        )
    return Files(folder, (tokenizer, path, *sorted(path.parent.glob(f"{path.name}?data"))), is_onnx=True)


@lru_cache
def files_from_hub(name: str, revision: str | None, graph: str) -> Files:
    """Fetch one form of the weights: a model on the hub often has five. The folder's name is the commit."""
    small = ("tokenizer.json",) if graph else _SMALL_FILES
    for weights in (*(() if graph else _WEIGHTS), f"{graph or _USUAL_GRAPH}*"):
        folder = _download(name, revision, [*small, weights])
        if any(folder.rglob(weights)):
            break
    return files_in_folder(folder, graph)


def checksum(files: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _download(name: str, revision: str | None, patterns: list[str]) -> Path:
    hub = import_extra("huggingface_hub", "embedding")
    fetch = partial(hub.snapshot_download, name, revision=revision, allow_patterns=patterns)
    # Files at hand need no call and no progress bar.
    with suppress(OSError, ValueError):
        if revision and any((folder := Path(fetch(local_files_only=True))).rglob(patterns[-1])):
            return folder
    try:
        return Path(fetch())
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        # It reports a refusal as a file missing from its cache, with the real cause behind that.
        cause = (str(error.__cause__ or error) or type(error).__name__).partition("\n")[0].rstrip(".")
        raise RecipeError(
            f"The encoder {name!r} is no folder, and it could not be had from the Hugging Face hub "
            f"({cause[:300]}). Check the name and the connection, or fetch its files into a folder."
        ) from None
