"""What a column's name says about it."""

import re
import unicodedata

# Any of these says that the column holds classes; those after them, only that it is to be predicted.
CLASS_NAMES = {"label", "labels", "class", "classes", "klasse", "classe", "clase", "类别", "标签", "分类"}
TARGET_NAMES = {"target", "outcome", "survived", "y", "目标"}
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
    return unicodedata.normalize("NFKC", name).strip().casefold()


def likeness(text: str) -> str:
    """The same for words that differ only in letter case, character width or a closing full stop."""
    return folded(text).removesuffix(".")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def names_classes(name: str) -> bool:
    return names_label(name) and bool(CLASS_NAMES & set(_words(name)))


def names_label(name: str) -> bool:
    words = set(_words(name))
    return bool(words) and words <= CLASS_NAMES | TARGET_NAMES


def names_any(name: str, words: set[str]) -> bool:
    """As pickup_lat, decimalLatitude and `Lat (deg)` do."""
    return bool(words & {word.rstrip("0123456789") for word in _words(name)})


def names_key(name: str) -> bool:
    words = _words(name)
    if not words:
        return False
    in_chinese = not words[-1].removesuffix("id")[-1:].isascii() and words[-1].endswith(KEY_ENDINGS)
    return in_chinese or bool({words[0], words[-1]} & KEY_WORDS) or " ".join(words) in KEY_NAMES


def names_counter(name: str) -> bool:
    """So does no name at all, or a mere sign such as #."""
    return set(_words(name)) <= COUNTER_WORDS
