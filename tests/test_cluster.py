"""A real cluster of separate processes, on loopback."""

import os
import pickle
import socket
from collections import Counter

import polars as pl
import psutil
import pytest

import rubrika
from rubrika.cluster import ClusterError, _held_in_common, _packed, connect
from rubrika.corpus import partitions
from rubrika.errors import InputError
from rubrika.model.backlog import classify_files
from rubrika.progress import watching
from tests import cluster_tasks
from tests.samples import sample_corpus, sample_scheme, write_jsonl

distributed = pytest.importorskip("distributed", reason="the extra `cluster` is not installed")


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address=None,
            silence_logs=60,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def executor(client):
    client.wait_for_workers(2, 120)
    with connect(client) as executor:
        yield executor
    assert client.list_datasets() == ()


@pytest.fixture
def backlog(tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "PARTITION_BYTES", 30_000)
    monkeypatch.setattr(partitions, "PARTITION_ROWS", 500)
    return write_jsonl(sample_corpus(4000, seed=3), tmp_path / "backlog.jsonl")


def test_each_worker_opens_what_is_shared_once(executor, tmp_path):
    log = tmp_path / "opened"
    done = list(executor.map(cluster_tasks.square, range(60), cluster_tasks.Logged(log)))
    assert [square for square, _ in done] == [number**2 for number in range(60)]
    workers = {str(pid) for _, pid in done}
    assert len(workers) == 2
    assert str(os.getpid()) not in workers
    assert Counter(log.read_text().split()) == dict.fromkeys(workers, 1)


def test_blocks_do_not_carry_their_analyser(model):
    first, second = (model.pipeline.analyser.analyse([text]) for text in ("wheat", "oil"))
    assert len(_packed(first, _held_in_common(first, second))) < len(pickle.dumps(first)) / 4


def test_an_error_on_a_worker_is_the_same_error_here(executor):
    with pytest.raises(InputError, match="block 0"):
        list(executor.map(cluster_tasks.refuse, range(3)))


def test_training_gives_the_model_that_threads_give(executor, model):
    trained = rubrika.train(sample_corpus(600), sample_scheme(), language="en", executor=executor)
    assert trained.fingerprint == model.fingerprint


def test_in_training_no_text_reaches_the_coordinator(executor, backlog, monkeypatch):
    corpus = rubrika.read_corpus(backlog)
    expected = rubrika.train(corpus, recipe="fast", language="en")
    table = backlog.with_suffix(".parquet")
    pl.read_ndjson(backlog).write_parquet(table, row_group_size=700)
    # Only in this process: nothing can read records, and all that the workers send is kept.
    for reader in (
        "corpus.partitions.read_in_turn",
        "corpus.partitions._lines",
        "corpus.partitions._table",
    ):
        monkeypatch.setattr(f"rubrika.{reader}", None)
    received, in_order = [], executor._in_order
    monkeypatch.setattr(
        executor, "_in_order", lambda futures: (received.append(x) or x for x in in_order(futures))
    )
    for path in (backlog, table):
        trained = rubrika.train(path, recipe="fast", language="en", executor=executor)
        assert trained.fingerprint == expected.fingerprint
    traffic = b"".join(received)
    assert corpus[-1].id.encode() in traffic
    assert not any(document.text[:40].encode() in traffic for document in corpus.documents[::40])


def test_the_train_command_says_and_writes_what_it_does_on_threads(client, cli, backlog, tmp_path):
    path = tmp_path / "news.rubrika"
    command = "train", backlog, "-o", path, "--recipe", "fast"
    here, expected = cli(*command), path.read_bytes()
    path.unlink()
    there = cli(*command, "--scheduler", client.scheduler.address)
    assert (there.status, there.out, path.read_bytes()) == (0, here.out, expected)
    assert "Read 4,000 documents." in there.err
    backlog.write_text(backlog.read_text() + '{"text": "cut')
    assert "backlog.jsonl, line 4001" in cli(*command, "--scheduler", client.scheduler.address).err


def test_workers_read_their_own_partitions(executor, model, backlog, monkeypatch):
    expected = model.classify(rubrika.read_documents(backlog), top=2)
    table = backlog.with_suffix(".parquet")
    pl.read_ndjson(backlog).write_parquet(table, row_group_size=700)
    for reader in ("read_in_turn", "read_partition"):
        monkeypatch.setattr(f"rubrika.corpus.partitions.{reader}", None)  # only in this process
    for path in (backlog, table):
        assert list(classify_files(model, path, executor=executor, top=2)) == expected


def test_a_file_that_workers_do_not_see_is_sent_to_them(executor, model, backlog, monkeypatch):
    monkeypatch.setattr(partitions, "stamp_of", lambda path: (backlog.stat().st_size, 0))
    notes = []
    results = list(classify_files(model, str(backlog), executor=executor, notes=notes))
    assert results == model.classify(rubrika.read_documents(backlog))
    assert any("sent to the workers" in note for note in notes)


def test_the_command_writes_what_it_writes_on_threads(client, cli, model_path, backlog, tmp_path):
    here, there = tmp_path / "here.jsonl", tmp_path / "there.jsonl"
    assert cli("classify", model_path, backlog, "-o", here).status == 0
    assert (
        cli("classify", model_path, backlog, "-o", there, "--scheduler", client.scheduler.address).status == 0
    )
    assert there.read_bytes() == here.read_bytes()


def test_an_interrupted_run_resumes_on_the_cluster(client, cli, model_path, backlog, tmp_path, monkeypatch):
    here, there, skips = tmp_path / "here.jsonl", tmp_path / "there.jsonl", []

    def fail_once(*arguments, skip, **options):
        skips.append(skip)
        for number, result in enumerate(classify_files(*arguments, skip=skip, **options)):
            if number == 1234 and not skip:
                raise ClusterError("The scheduler has gone.")
            yield result

    monkeypatch.setattr("rubrika.model.backlog.classify_files", fail_once)
    cli("classify", model_path, backlog, "-o", here)
    command = "classify", model_path, backlog, "-o", there, "--scheduler", client.scheduler.address
    assert [cli(*command).status, cli(*command).status] == [2, 0]
    assert skips == [0, 1234]
    assert there.read_bytes() == here.read_bytes()


def test_the_parcel_of_a_killed_coordinator_is_dropped(client):
    client.publish_dataset(b"left", name="rubrika-parcel Client-gone 1")
    client.publish_dataset(b"kept", name="another-program")
    with connect(client):
        assert client.list_datasets() == ("another-program",)
    client.unpublish_dataset("another-program")


def test_killing_workers_mid_run_loses_nothing_and_repeats_nothing(client, executor, model, backlog):
    pids = list(client.run(os.getpid).values())
    results = []
    for result in classify_files(model, backlog, executor=executor, top=2):
        results.append(result)
        # By the end, no worker is left that was there when the model was sent.
        if len(results) in (300, 1500):
            psutil.Process(pids.pop()).kill()
    assert not pids
    assert results == model.classify(rubrika.read_documents(backlog), top=2)


def test_killing_workers_mid_training_changes_nothing(client, executor, backlog):
    pids, stages = list(client.run(os.getpid).values()), []

    def kill(stage, done, total):
        """One dies while partitions are read, and the other as soon as reading is over."""
        if (stage, done) == ("Reading documents", 5) or (len(pids) == 1 and stage not in stages):
            psutil.Process(pids.pop()).kill()
        stages.append(stage)

    with watching(kill):
        trained = rubrika.train(backlog, recipe="fast", language="en", executor=executor)
    assert not pids
    expected = rubrika.train(rubrika.read_corpus(backlog), recipe="fast", language="en")
    assert trained.fingerprint == expected.fingerprint


def test_an_address_without_a_scheduler_is_refused(cli, model_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match="no Dask scheduler answers"):
            connect(f"tcp://127.0.0.1:{ours.getsockname()[1]}", timeout=0.3).__enter__()
    outcome = cli("classify", model_path, "--text", "wheat", "--scheduler", "nonsense://")
    assert outcome.status == 2
    assert "no Dask scheduler answers" in outcome.err


def test_a_scheduler_without_workers_is_refused():
    options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=options
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
        pytest.raises(ClusterError, match="no workers"),
    ):
        connect(client, timeout=0.2).__enter__()
