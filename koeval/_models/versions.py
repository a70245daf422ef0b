"""Identifies a checkpoint's version, by its revision or by a digest of its files."""

import hashlib
import json
import os
from pathlib import Path

_DECIDING_SUFFIXES = (".safetensors", ".bin", ".json", ".txt", ".model")


def stamp(name: str | os.PathLike[str]) -> object:
    """The times of a folder's files, so that a retrained model is loaded again."""
    return tuple((str(file), file.stat().st_mtime_ns) for file in _files(name))


def versioned_name(name: str, cache: str | None = None) -> str:
    """The name with its revision on the hub, or with the digest of its folder."""
    from huggingface_hub import try_to_load_from_cache

    if not Path(name).is_dir():
        for file in ("config.json", "modules.json"):
            if isinstance(cached := try_to_load_from_cache(name, file, cache), str):
                return f"{name}@{Path(cached).parent.name[:8]}"
        return name
    return f"{Path(name).resolve().name}@{digest(_files(name))}"


def digest(files: list[Path]) -> str:
    contents = hashlib.sha256()
    for path in files:
        with path.open("rb") as stream:
            while block := stream.read(1 << 22):
                contents.update(block)
    return contents.hexdigest()[:12]


def module_folders(listing: str | os.PathLike[str]) -> list[str]:
    """Where a sentence encoder's modules.json says that its parts are, such as 1_Pooling."""
    return [str(each["path"]) for each in json.loads(Path(listing).read_bytes())]


def _files(name: str | os.PathLike[str]) -> list[Path]:
    """The model's files, without other subfolders such as a trainer's earlier checkpoints."""
    if not os.path.isdir(name):  # noqa: PTH112 - Path fails on some names
        return []
    try:
        inner = module_folders(Path(name, "modules.json"))
    except (OSError, ValueError, TypeError, LookupError):  # if it is damaged, loading says so
        inner = []
    files = {file for folder in ("", *inner) for file in Path(name, folder).glob("*")}
    return sorted(file for file in files if file.suffix in _DECIDING_SUFFIXES and file.is_file())
