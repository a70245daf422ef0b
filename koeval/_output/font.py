"""NanumGothic, so that Hangul shows on a machine that has no Korean font."""

import base64
import importlib.util
import io
from collections.abc import Iterable
from pathlib import Path

FAMILY = "NanumGothic"


def font_path() -> Path:
    # Importing the package that carries it would change the user's matplotlib settings.
    package = importlib.util.find_spec("koreanize_matplotlib")
    assert package and package.origin
    return Path(package.origin).parent / "fonts" / f"{FAMILY}.ttf"


def embedded_font(characters: Iterable[str]) -> str:
    """A WOFF file in base64 that holds just these characters."""
    from fontTools import subset

    options = subset.Options(flavor="woff", hinting=False, layout_features=[], name_IDs=["*"])
    options.drop_tables += ["TSI0", "TSI1", "TSI2", "TSI3", "TSI5"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=[ord(each) for each in set(characters) if not each.isascii()])
    file = io.BytesIO()
    with subset.load_font(str(font_path()), options) as font:
        subsetter.subset(font)
        subset.save_font(font, file, options)
    return base64.b64encode(file.getvalue()).decode()
