"""Tells what a column's name says about its role. Each `names_...` function asks "does it name a ...?"."""

import re
import unicodedata

# CLASS_NAMES say that a column holds classes. TARGET_NAMES say only that it is to be predicted.
CLASS_NAMES = {"label", "labels", "class", "classes", "klasse", "classe", "clase", "类别", "标签", "分类"}
TARGET_NAMES = {"target", "outcome", "survived", "y", "目标"}
# An identifier's name starts or ends with a KEY_WORD, is a KEY_NAME, or is Chinese with a KEY_ENDING.
KEY_WORDS = {"id", "uuid", "guid"}
KEY_NAMES = {"userid", "rowid", "rownames", "identifier", "unnamed 0"}
KEY_ENDINGS = ("编号", "序号", "学号", "工号", "id")
LATITUDES, LONGITUDES = {"lat", "latitude", "纬度"}, {"lon", "lng", "long", "longitude", "经度"}
# These name an identifier only if its values bear that out.
COUNTER_WORDS = {
    "index",
    "idx",
    "row",
    "no",
    "nr",
    "num",
    "number",
    "n",
    "i",
    "obs",
    "case",
    "sample",
    "record",
    "serial",
}


def folded(name: str) -> str:
    """Return the name without surrounding blanks, and with letter case and character width evened out."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def likeness(text: str) -> str:
    """Return a key that is equal for texts that differ only in case, character width or a final full stop."""
    return folded(text).removesuffix(".")


def _words(name: str) -> list[str]:
    """Split a name into folded words, at punctuation and at the capitals of camelCase."""
    return re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def names_classes(name: str) -> bool:
    """Return whether the name says that the column is to be predicted, and that it holds classes."""
    return names_label(name) and bool(CLASS_NAMES & set(_words(name)))


def names_label(name: str) -> bool:
    """Return whether the name says that the column is to be predicted, as `class` and `target` do."""
    words = set(_words(name))
    return bool(words) and words <= CLASS_NAMES | TARGET_NAMES


def names_any(name: str, words: set[str]) -> bool:
    """Return whether the name has one of those words, as `pickup_lat`, `lat2` and `Lat (deg)` have `lat`."""
    return bool(words & {word.rstrip("0123456789") for word in _words(name)})


def names_key(name: str) -> bool:
    """Return whether the name is an identifier's, such as `id`, `PassengerId` or `Unnamed: 0`."""
    words = _words(name)
    if not words:
        return False
    in_chinese = not words[-1].removesuffix("id")[-1:].isascii() and words[-1].endswith(KEY_ENDINGS)
    return in_chinese or bool({words[0], words[-1]} & KEY_WORDS) or " ".join(words) in KEY_NAMES


def names_counter(name: str) -> bool:
    """Return whether the name suits a row number, such as `index` or `No.`. So do `#` and an empty name."""
    return set(_words(name)) <= COUNTER_WORDS
