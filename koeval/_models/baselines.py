"""BERTScore's baselines: what unrelated Korean sentences score."""

import json
from importlib import resources
from os import PathLike

from koeval._errors import InputError
from koeval._models import stored

PARTS = ("f", "precision", "recall")


def baseline_of(model: str, layer: int, path: str | PathLike[str] | None) -> list[float]:
    """From the file that `koeval fit baseline` wrote, or else from those that koeval ships."""
    name = short_name(model)
    if path is None:
        shipped = json.loads(resources.files(__package__).joinpath("baselines.json").read_bytes())
        if (content := shipped.get(f"{name}:{layer}")) is None:
            raise InputError(
                f"koeval ships no baseline for layer {layer} of {name}. Make one with "
                "`koeval fit baseline:model=...`, and name it with baseline=FILE."
            )
        return [content[part] for part in PARTS]
    content = stored.read(path, "baseline")
    with stored.damage_named(path):
        if (short_name(content["model"]), content["layer"]) != (name, layer):
            raise InputError(
                f"{path} is for layer {content['layer']} of {content['model']}, "
                f"not for layer {layer} of {name}."
            )
        return [float(content[part]) for part in PARTS]


def short_name(model: str) -> str:
    """Without the owner and the revision, since older names on the hub have no owner."""
    return model.rpartition("/")[2].partition("@")[0]
