"""Finding an encoder's files in a folder or on the Hugging Face hub.

They are the tokeniser, the graph, and the graph's weights if those lie beside it.
"""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from rubrika.errors import RecipeError, import_extra

_GRAPH_WITHOUT_WEIGHTS = 20_000_000


def files_in_folder(folder: str, graph: str) -> list[Path]:
    path = Path(folder, graph) if Path(folder, graph).is_file() else Path(folder, Path(graph).name)
    files = [Path(folder, "tokenizer.json"), path]
    if missing := [file.name for file in files if not file.is_file()]:
        raise RecipeError(
            f"{folder}: has no {' and no '.join(missing)}. Name the folder of an encoder exported to ONNX."
        )
    return files + sorted(path.parent.glob(f"{path.name}?data"))


@lru_cache
def files_from_hub(name: str, revision: str | None, graph: str) -> list[Path]:
    files = [_download(name, revision, file) for file in ("tokenizer.json", graph)]
    weights = f"{files[1].name}_data".encode()
    if files[1].stat().st_size < _GRAPH_WITHOUT_WEIGHTS and weights in files[1].read_bytes():
        files.append(_download(name, revision, f"{graph}_data"))
    return files


def checksum(files: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _download(name: str, revision: str | None, file: str) -> Path:
    hub = import_extra("huggingface_hub", "embedding")
    try:
        return Path(hub.hf_hub_download(name, file, revision=revision))
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        # It reports a refusal as a file missing from its cache, with the real cause behind that.
        cause = (str(error.__cause__ or error) or type(error).__name__).partition("\n")[0].rstrip(".")
        raise RecipeError(
            f"The encoder {name!r} is no folder, and its {file} could not be had from the Hugging Face hub "
            f"({cause[:300]}). Check the name and the connection, or fetch its files into a folder."
        ) from None
