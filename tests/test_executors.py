"""Other processes give the scores of a local run."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from support import RESOURCES

import koeval
from koeval._corpus import Corpus, Row
from koeval._run import engine
from koeval._run.settings import Settings
from koeval.metrics import Wer

DATA = RESOURCES / "summaries.jsonl"
METRICS = ["bleu", "rougeL@word", "distinct2", "self_bleu@word", "msttr", "number_error"]


def assert_same_as_local(executor, metrics=METRICS):
    there = koeval.compare(DATA, metrics=metrics, executor=executor, chunk_size=10)
    here = koeval.compare(DATA, metrics=metrics)
    pd.testing.assert_frame_equal(there.to_frame(), here.to_frame(), rtol=1e-12)
    pd.testing.assert_frame_equal(there.rows, here.rows, rtol=1e-12)
    assert there.warnings == here.warnings


def test_threads():
    with ThreadPoolExecutor(3) as executor:
        assert_same_as_local(executor)


def test_processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        assert_same_as_local(executor)
        with pytest.raises(koeval.InputError, match="more than one true label"):
            koeval.evaluate(DATA, metrics=["accuracy"], executor=executor)


def test_a_stream_is_scored_before_its_end_is_read_and_is_not_kept(monkeypatch):
    events = []
    measure_chunk = engine.measure_chunk
    monkeypatch.setattr(
        engine, "measure_chunk", lambda *a: events.append("score") or measure_chunk(*a)
    )

    def rows():
        for n in range(4):
            events.append("read")
            yield Row("system", str(n), "가", ("가",))

    measured = engine.run(Corpus(rows()), Settings(metrics=["wer"], chunk_size=2))
    assert events == ["read", "read", "score"] * 2
    assert measured.rows is None


@dataclass(frozen=True, kw_only=True)
class KillsItsWorker(Wer):
    """WER; but the first worker to meet the marked text dies."""

    grave: str
    parent: int

    def pair_counts(self, batch):
        midway = any("#Person1#" in text for text in batch.references.raw)
        if midway and os.getpid() != self.parent and not Path(self.grave).exists():
            Path(self.grave).touch()
            os._exit(1)
        return super().pair_counts(batch)


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", memory_limit=0, **options) as started:
        yield started


@pytest.mark.slow
def test_the_command_works_on_a_dask_cluster(cluster, command):
    arguments = ["score", DATA, "--format=json", *(f"--metric={spec}" for spec in METRICS)]
    tasks_before = cluster.scheduler.n_tasks
    there = command(*arguments, "--scheduler", cluster.scheduler_address)
    assert there.values() == command(*arguments).values()
    assert cluster.scheduler.n_tasks > tasks_before


@pytest.mark.slow
def test_a_worker_that_dies_midway_changes_no_score(cluster, tmp_path):
    killer = KillsItsWorker(grave=str(tmp_path / "grave"), parent=os.getpid())
    with Client(cluster) as client:
        assert_same_as_local(client.get_executor(pure=False), [*METRICS, killer])
    assert (tmp_path / "grave").exists()


@pytest.mark.slow
@pytest.mark.parametrize("task", ["summarization", "dialog", "qa"])
def test_each_task_gives_the_same_on_dask(cluster, task):
    rows = koeval.read(DATA).head(6)
    asked = [{"role": "user", "content": text} for text in rows["source"]]
    options = {
        "sources": list(rows["source"]),
        "histories": [[each, {"role": "assistant", "content": "네."}, each] for each in asked],
        "task": task,
        "intervals": False,
    }
    texts = list(rows["prediction"]), list(rows["references"])
    with Client(cluster) as client:
        executor = client.get_executor(pure=False)
        there = koeval.evaluate(*texts, executor=executor, chunk_size=2, **options)
    here = koeval.evaluate(*texts, **options)
    pd.testing.assert_frame_equal(there.to_frame(), here.to_frame(), rtol=1e-12)
    pd.testing.assert_frame_equal(there.rows, here.rows, rtol=1e-12)
    pd.testing.assert_frame_equal(there.findings(), here.findings())
