"""What every chart shares: fonts, text that stays text, and files that are the same each time."""

import io
import warnings

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

_JAPANESE_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "IPAexGothic")
matplotlib.rcParams.update(
    {
        "font.family": ["DejaVu Sans", *(f for f in _JAPANESE_FONTS if f in get_font_names())],
        "font.size": 9,
        "text.parse_math": False,  # a $ in a system's name is text
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "svg.hashsalt": "tacomet",
    }
)
warnings.filterwarnings("ignore", "Glyph .* missing from")


def stamp_simulated(figure: Figure) -> None:
    figure.text(0.005, 0.995, "SIMULATED", va="top", color="#b91c1c", weight="bold")


def chart_file(figure: Figure, file_format: str) -> bytes:
    """As `svg`, `pdf` or `png`."""
    file = io.BytesIO()
    undated = {"Date" if file_format == "svg" else "CreationDate": None}
    figure.savefig(file, format=file_format, dpi=200, metadata=undated)
    return file.getvalue()
