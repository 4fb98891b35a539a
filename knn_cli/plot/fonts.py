"""Finds installed fonts for the letters that matplotlib's own font lacks."""

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

OWN_FAMILY = "DejaVu Sans"


def _lacking(path: str, letters: set[str]) -> set[str]:
    """Return those of the letters that the font in that file does not have."""
    font = FT2Font(path)
    return {letter for letter in letters if not font.get_char_index(ord(letter))}


def families_for(letters: set[str]) -> tuple[list[str], set[str]]:
    """Return the font families to try in turn for those letters, and the letters that none of them has.

    Any system font that it picks is registered with matplotlib.
    """
    families, lacking = [OWN_FAMILY], _lacking(font_manager.findfont(OWN_FAMILY), letters - {"\n"})
    if not lacking:
        return families, lacking
    # matplotlib's list of fonts is a cache, which misses those installed since.
    for path in sorted(font_manager.findSystemFonts(), key=lambda path: ("Regular" not in path, path)):
        try:
            if (still_lacking := _lacking(path, lacking)) != lacking:
                font_manager.fontManager.addfont(path)
                families.append(FT2Font(path).family_name)
                lacking = still_lacking
        except (OSError, RuntimeError):  # a file that FreeType cannot use
            continue
    return families, lacking
