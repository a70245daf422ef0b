"""--plugin: a user's own metrics."""

import importlib.util
import sys
from collections.abc import Iterable
from pathlib import Path

from koeval._errors import InputError


def load_plugins(paths: Iterable[Path] | None) -> None:
    for path in paths or ():
        name = f"koeval_plugin_{path.stem}"
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None or not path.is_file():
            raise InputError(f"--plugin takes a Python file, and {path} is none.")
        # Dataclasses and pickle look a class's module up by name.
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:  # an uncaught one would exit with 1, as a failed gate does
            raise InputError(f"The plugin {path} failed: {error!r}") from error
