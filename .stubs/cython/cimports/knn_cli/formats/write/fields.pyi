from typing import Any

from knn_cli.formats.write.fields import Draft as Draft, Field as Field

class Step:
    text: Any
    length: int
    field: Any

SHORT_TEXT: int
