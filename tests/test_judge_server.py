"""The whole path against a real server. Its model is too small to judge Korean."""

import socket
import subprocess
import sys
import time

import pytest

import koeval

pytest.importorskip("torch")
pytest.importorskip("uvicorn")
pytestmark = pytest.mark.neural

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def address(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_UPDATE_CHECK", "1")  # it would ask the package index
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        host, port = free.getsockname()
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", MODEL]
    command += [f"--host={host}", f"--port={port}", "--device=cpu", "--dtype=float32"]
    with (log := tmp_path / "server.log").open("wb") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 600
        while not _listens(host, port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text("utf-8")
            time.sleep(0.2)
        yield f"http://{host}:{port}/v1"
    finally:
        server.kill()
        server.wait()


def _listens(host, port):
    with socket.socket() as client:
        return client.connect_ex((host, port)) == 0


def test_a_real_server(address, capsys, tmp_path):
    (rubric := tmp_path / "short.txt").write_text("Is it fluent?")  # few tokens, little time
    spec = f"judge:rubric={rubric},model={MODEL},max_tokens=8,base_url={address}"
    first = koeval.evaluate(["비가 온다."], metrics=[spec])
    told = capsys.readouterr().err
    assert "New answers: 1." in told and "used 0 prompt" not in told
    values = first.rows[spec]
    assert values.dropna().isin([0, 0.25, 0.5, 0.75, 1]).all()
    assert values.notna().all() or any("1 of 1 rows got an answer" in w for w in first.warnings)
    again = koeval.evaluate(["비가 온다."], metrics=[spec])
    assert again.rows.equals(first.rows) and "From the cache: 1." in capsys.readouterr().err
    with pytest.raises(koeval.InputError, match="absent"):
        koeval.evaluate(["비"], metrics=[spec.replace(MODEL, "absent")])
