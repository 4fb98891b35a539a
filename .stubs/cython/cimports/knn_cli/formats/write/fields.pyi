from typing import Any

class Step:
    text: Any
    length: int
    field: Any

SHORT_TEXT: int
