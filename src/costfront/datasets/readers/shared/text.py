"""A file as text, and as lines."""

import re
from collections.abc import Iterator
from pathlib import Path


def read_text(path: Path, encoding: str) -> str:
    """The file's text, with a line end after its last line."""
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _not_text(line, encoding) from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise _not_text(line, encoding)
    return text + "\n"


def lines_of(text: str) -> Iterator[str]:
    """The lines with their ends, one at a time: most questions need only the first few."""
    return (line[0] for line in re.finditer(".*\n", text))


def _not_text(line: int, encoding: str) -> ValueError:
    return ValueError(
        f"line {line} is not {encoding} text. Pass the file's encoding, such as "
        'encoding="cp1252" or "utf-16"; unpack an archive, and save a workbook as CSV.'
    )
