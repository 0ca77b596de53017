"""A figure as a PDF for a paper, and as a small image for a page."""

import io
from collections.abc import Callable
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from costfront.plots.style import FIGURE_WIDTH

_SIZE = FIGURE_WIDTH, 3.9
_DOTS_PER_INCH = 140
_SETTINGS = {"pdf.fonttype": 42}  # matplotlib's default is Type 3 fonts, which IEEE refuses.


def save_figure(draw: Callable[..., object], pdf: Path) -> bytes:
    """Call `draw(ax=...)`, write the figure to a PDF, and give it as a WebP image too."""
    with matplotlib.style.context(["default", _SETTINGS]):
        figure = Figure(_SIZE, layout="constrained")  # which pyplot never sees
        draw(ax=figure.add_subplot())
        figure.savefig(pdf, metadata={"CreationDate": None})
        figure.set_layout_engine(None)  # The first saving has placed everything.
        image = io.BytesIO()
        figure.savefig(image, format="webp", dpi=_DOTS_PER_INCH, pil_kwargs={"quality": 70})
    return image.getvalue()
