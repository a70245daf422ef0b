"""Writing keeps what was there until the new content is whole."""

import errno
import os
import stat
from pathlib import Path

import pytest

import koeval
from koeval import InputError
from koeval._util.files import filling, replacing, require_folder_of

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs Unix file modes")


@pytest.fixture(scope="module")
def result():
    return koeval.evaluate(["비가 온다"], ["눈이 온다"], ["wer"], intervals=False)


@posix_only
@pytest.mark.parametrize("name", ["rows.csv", "rows.xlsx", "rows.parquet"])
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_mode_and_a_link_stays_a_link(result, tmp_path, name, mode):
    (path := tmp_path / name).touch()
    path.chmod(mode)
    (link := tmp_path / f"link-{name}").symlink_to(path)
    result.save_rows(link)
    assert link.is_symlink() and path.stat().st_size
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_read_only_file_is_refused_before_and_after_the_work(result, tmp_path):
    (path := tmp_path / "result.json").write_text("old")
    path.chmod(0o444)
    for write in (require_folder_of, result.save):
        with pytest.raises(InputError, match=r"^Cannot write .*: it is read-only\.$"):
            write(path)
    assert path.read_text() == "old"


def test_a_denied_folder_is_refused_before_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root is denied nothing
    with pytest.raises(InputError, match="Permission denied"):
        require_folder_of(tmp_path / "result.json")


def test_a_full_disk_is_one_line_and_leaves_things_as_they_were(tmp_path):
    (path := tmp_path / "result.json").write_text("old")
    for writing in (replacing(path), filling(tmp_path / "model")):
        with (
            pytest.raises(InputError, match=r"^Cannot write .*: No space left on device\.$"),
            writing as draft,
        ):
            (draft / "weights" if draft.is_dir() else draft).write_text("half")
            raise OSError(errno.ENOSPC, "No space")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_an_empty_folder_is_filled_where_it_cannot_be_replaced(tmp_path, monkeypatch):
    rename = Path.replace

    def as_on_windows(self, target):
        if Path(target).is_dir():
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(self, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with filling(tmp_path) as draft:
        (draft / "weights").write_text("new")
    assert list(tmp_path.iterdir()) == [tmp_path / "weights"]


def test_fitting_does_not_replace_its_input(tmp_path):
    (path := tmp_path / "texts.json").write_text('[{"text": "가 나"}]', encoding="utf-8")
    with pytest.raises(InputError, match="would replace the input"):
        koeval.fit("ngram@word", path, path)
