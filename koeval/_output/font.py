"""NanumGothic, so that Hangul shows on a machine that has no Korean font."""

import base64
import io
from collections.abc import Iterable
from pathlib import Path

FAMILY = "NanumGothic"
FONT_PATH = Path(__file__).parent / "fonts" / f"{FAMILY}.ttf"  # its licence lies beside it


def embedded_font(characters: Iterable[str]) -> str:
    """A WOFF file in base64 that holds just these characters."""
    from fontTools import subset

    options = subset.Options(flavor="woff", hinting=False, layout_features=[], name_IDs=["*"])
    options.drop_tables += ["TSI0", "TSI1", "TSI2", "TSI3", "TSI5"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=[ord(each) for each in set(characters) if not each.isascii()])
    file = io.BytesIO()
    with subset.load_font(str(FONT_PATH), options) as font:
        subsetter.subset(font)
        subset.save_font(font, file, options)
    return base64.b64encode(file.getvalue()).decode()
