"""NanumGothic, so that Hangul shows on a machine that has no Korean font."""

import base64
import io
import re
from pathlib import Path

FAMILY = "NanumGothic"
FONT_PATH = Path(__file__).parent / "fonts" / f"{FAMILY}.ttf"  # its licence lies beside it
# Hangul, Hanja and full-width signs. Other fonts draw signs such as √ and ↓ better.
_KOREAN = re.compile("[\u1100-\u11ff\u3000-\u9fff\uac00-\ud7ff\uf900-\ufaff\uff00-\uffef]")


def embedded_font(text: str) -> str:
    """A WOFF file in base64 that holds only the Korean characters of the text."""
    from fontTools import subset

    options = subset.Options(flavor="woff", hinting=False, layout_features=[], name_IDs=["*"])
    options.drop_tables += ["TSI0", "TSI1", "TSI2", "TSI3", "TSI5"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=[ord(each) for each in set(text) if _KOREAN.match(each)])
    file = io.BytesIO()
    with subset.load_font(str(FONT_PATH), options) as font:
        subsetter.subset(font)
        subset.save_font(font, file, options)
    return base64.b64encode(file.getvalue()).decode()
