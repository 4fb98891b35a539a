"""Tells what a column's name says about its role."""

import re
import unicodedata
from functools import cache

# CLASS_NAMES say that a column holds classes. The other OUTCOME_NAMES say only that it is to be predicted.
CLASS_NAMES = {"label", "labels", "class", "classes", "klasse", "classe", "clase", "类别", "标签", "分类"}
OUTCOME_NAMES = CLASS_NAMES | {"target", "outcome", "survived", "目标"}
NUL = "\0"  # no cell holds one
AXIS_NAMES = {"x", "y", "z"}
LATITUDES, LONGITUDES = (
    {"lat", "latitude", "latitud", "纬度", "緯度"},
    {"lon", "lng", "long", "longitude", "longitud", "经度", "經度", "経度"},
)
RADIANS = {"rad", "rads", "radian", "radians", "弧度"}
# A key's name, as its words with spaces between them. The other pattern counts only for the first column.
KEY = re.compile(
    r"(id|uuid|guid)( .*)?|.* (id|uuid|guid)|userid|rowid|objectid|fid|rownames|identifier|unnamed 0"
    r"|.*([编序学工]号|[^\0-\x7f]id)"
)
FIRST_KEY = re.compile(
    r"|index|idx|no|nr|obs|(row|serial|record)( no| num| number)?|(s|sl|sr|case|sample) (no|number)"
)


def folded(name: str) -> str:
    """Return the name without surrounding blanks, and with letter case and character width evened out."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def composed(text: str) -> str:
    """Return the text in one Unicode form, so that the two ways to write an accented letter are equal."""
    return unicodedata.normalize("NFC", text)


def likeness(text: str) -> str:
    """Return a key that is equal for texts that differ only in case, character width or a final full stop."""
    return folded(text).removesuffix(".")


def likenesses(texts: list[str]) -> list[str]:
    """Return the `likeness` of each of many cells, far sooner than a call for each would."""
    return folded(NUL + NUL.join(texts) + NUL).replace(f".{NUL}", NUL).split(NUL)[1 : len(texts) + 1]


@cache
def _words(name: str) -> list[str]:
    """Split a name into folded words, at punctuation and at the capitals of camelCase."""
    return re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def is_made_of(name: str, words: set[str]) -> bool:
    """Return whether the name has only words of that set, as `Class Label` has of CLASS_NAMES."""
    return set() < set(_words(name)) <= words


def names_any(name: str, words: set[str]) -> bool:
    """Return whether the name has one of those words, as `pickup_lat`, `lat2` and `Lat (deg)` have `lat`."""
    return bool(words & {word.rstrip("0123456789") for word in _words(name)})


def names_key(name: str) -> bool:
    """Return whether the name is a key's, such as `id`, `PassengerId` or `Unnamed: 0`."""
    return bool(KEY.fullmatch(" ".join(_words(name))))


def names_row_number(name: str) -> bool:
    """Return whether the name of a first column is a row number's, such as `No.`, `#` or none at all."""
    return bool(FIRST_KEY.fullmatch(" ".join(_words(name))))
