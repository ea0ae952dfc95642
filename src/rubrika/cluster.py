"""The executor on a Dask cluster."""

import io
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from itertools import chain, islice
from typing import Any, TypeVar

from rubrika.errors import RubrikaError, import_extra
from rubrika.executor import Executor

T = TypeVar("T")

_PREFIX = "rubrika-parcel"
_SECONDS_BETWEEN_COUNTS = 5

# On a worker: the parcels that it has opened, by name.
_opened: dict[str, Any] = {}
_opening = threading.Lock()


class ClusterError(RubrikaError):
    """A cluster cannot be reached, or cannot do the work."""


class Cluster(Executor):
    """Runs blocks of work on Dask's workers.

    What the blocks share is a parcel that stays on the scheduler, so no worker's death can lose it. Each
    worker fetches it once. Tasks do not depend on it in Dask's sense, which would crowd them on one worker.
    """

    def __init__(self, client: Any) -> None:
        self.client = client
        self._count_workers()

    def everywhere(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        """Call a function once on each worker that answers."""
        return list(self.client.run(function, *arguments, on_error="ignore").values())

    def _run(self, function: Callable[..., T], blocks: Iterator[Any], shared: tuple[Any, ...]) -> Iterator[T]:
        first = list(islice(blocks, 2))
        if len(first) < 2:
            yield from (function(*shared, block) for block in first)
            return
        from concurrent.futures import CancelledError

        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        name, common = f"{_PREFIX} {self.client.id} {uuid.uuid4().hex}", _held_in_common(*first)
        self._count_workers()
        try:
            self.client.publish_dataset(pickle.dumps((function, shared, common), 5), name=name)
            futures = (self._submit(function, name, _packed(block, common)) for block in chain(first, blocks))
            yield from map(pickle.loads, self._in_order(futures))
        except KilledWorker:
            raise ClusterError(
                "One block of work has killed several workers in turn, probably for lack of memory. "
                "Give each worker more with --memory-limit, or fewer threads."
            ) from None
        except (CancelledError, CommClosedError):
            raise ClusterError("The scheduler has gone, or has cancelled the work. Run again.") from None
        finally:
            if self.client.status == "running":
                with suppress(OSError):
                    self.client.unpublish_dataset(name)

    def _submit(self, function: Callable[..., Any], parcel: str, block: bytes) -> Any:
        if time.monotonic() - self._counted > _SECONDS_BETWEEN_COUNTS:
            self._count_workers()
        key = f"{getattr(function, '__name__', 'block').strip('_')}-{uuid.uuid4().hex}"
        with warnings.catch_warnings():
            # Dask advises scattering a large block, but scattered data dies with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(_work, parcel, block, key=key)

    def _count_workers(self) -> None:
        self.workers, self._counted = max(1, sum(self.client.nthreads().values())), time.monotonic()


@contextmanager
def connect(address_or_client: Any, timeout: float = 30) -> Iterator[Cluster]:
    """Yield an executor on the cluster at a scheduler's address, or on a Dask client, which stays open.

    `timeout` is how many seconds to wait for the scheduler, and then for a first worker.
    """
    distributed = import_extra("distributed", "cluster")
    with ExitStack() as stack:
        client = address_or_client
        try:
            if not isinstance(client, distributed.Client):
                if not client:
                    raise ValueError("the address is empty")  # Dask would start a cluster of its own.
                client = stack.enter_context(
                    distributed.Client(client, timeout=timeout, set_as_default=False)
                )
        except (OSError, ValueError) as error:
            raise ClusterError(
                f"{client}: no Dask scheduler answers ({error}). Give what `dask scheduler` printed."
            ) from None
        _check_workers(client, timeout)
        _drop_abandoned_parcels(client)
        cluster = Cluster(client)
        try:
            yield cluster
        finally:
            if client.status == "running":
                with suppress(OSError):
                    cluster.everywhere(_keep_parcels, client.list_datasets())


def _check_workers(client: Any, timeout: float) -> None:
    try:
        client.wait_for_workers(1, timeout)
    except TimeoutError:
        address = client.scheduler.address
        raise ClusterError(f"{address}: it has no workers. Start some with: dask worker {address}") from None
    ours = version("rubrika")
    for worker, theirs in client.run(version, "rubrika", on_error="return").items():
        if theirs != ours and not isinstance(theirs, OSError):
            has = f"Rubrika {theirs}" if isinstance(theirs, str) else "no Rubrika"
            raise ClusterError(f"The worker {worker} has {has}. Install version {ours} on every machine.")


def _drop_abandoned_parcels(client: Any) -> None:
    """A coordinator that was killed leaves its parcels on the scheduler."""
    names = [name for name in client.list_datasets() if str(name).startswith(_PREFIX)]
    connected = client.run_on_scheduler(_client_ids) if names else []
    for name in names:
        if name.split()[1] not in connected:
            client.unpublish_dataset(name)


def _client_ids(dask_scheduler: Any) -> list[str]:
    return list(dask_scheduler.clients)


def _held_in_common(first: Any, second: Any) -> list[Any]:
    """Return the objects that two blocks both refer to, such as their analyser. They travel in the parcel."""
    mine, theirs = (getattr(block, "__dict__", {}) for block in (first, second))
    return [value for key, value in mine.items() if value is theirs.get(key) and hasattr(value, "__dict__")]


def _packed(block: Any, common: list[Any]) -> bytes:
    if not common:
        return pickle.dumps(block, 5)
    places, file = {id(value): place for place, value in enumerate(common)}, io.BytesIO()

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            return places.get(id(value))

    Pickler(file, 5).dump(block)
    return file.getvalue()


def _work(parcel: str, block: bytes) -> bytes:
    function, shared, common = _open(parcel)

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return common[place]

    return pickle.dumps(function(*shared, Unpickler(io.BytesIO(block)).load()), 5)


def _open(parcel: str) -> Any:
    with _opening:
        if (contents := _opened.get(parcel)) is None:
            from distributed import get_client

            client = get_client()
            _keep_parcels(client.list_datasets())
            contents = _opened[parcel] = pickle.loads(client.get_dataset(parcel))
        return contents


def _keep_parcels(names: list[str]) -> None:
    for name in set(_opened) - set(names):
        _opened.pop(name, None)
