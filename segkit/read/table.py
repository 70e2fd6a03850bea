"""The cells of a text table, and the numbers in them, as people and spreadsheets write them."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from segkit.errors import SegkitError

_DELIMITERS = "\t;|,"
_GROUPING = str.maketrans("", "", " '\u2019")
_LOOSELY_GROUPED = re.compile(r"[-+]?\d{1,3}([ '\u2019]\d{3})+([.,]\d*)?")
_MARKED = re.compile(
    r"[-+]?\d*([.,])\d+(e[-+]?\d+)?|[-+]?[1-9]\d{0,2}(?:[.,]\d{3})+([.,])\d+", re.I
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


class Row(NamedTuple):
    line: int
    cells: list[str]
    numbers: list[float | None]


def rows_of(content: bytes) -> list[Row]:
    """Return the rows that are neither blank nor comments."""
    text = content.decode(json.detect_encoding(content), "replace")
    text = re.sub(r"(?m)^(#+ [^\r\n]*|\x1a|sep=.)", "", text)
    try:
        delimiter = _delimiter(text)
        lines = io.StringIO(text.strip(" ") if delimiter == " " else text, newline=None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, [_plain(cell) for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise SegkitError(f"this is not a table: {error}") from error
    mark = _decimal_mark(rows, delimiter)
    return [Row(n, cells, [_number(c, mark) for c in cells]) for n, cells in rows if any(cells)]


def _delimiter(text: str) -> str:
    """Return the first mark that is on most lines with digits. Commas can be decimal ones."""
    lines = [line.strip(" ") for line in re.sub(r'"[^"]*"', "0", text[: 1 << 16]).splitlines()]
    lines = [line for line in lines if re.search(r"\d", line)]
    counts = Counter(mark for line in lines for mark in (*_DELIMITERS, " ") if mark in line)
    return next((mark for mark in (*_DELIMITERS, " ") if 2 * counts[mark] > len(lines)), ",")


def _plain(cell: str) -> str:
    cell = cell.strip()
    if not cell.isascii():  # Wide digits, narrow spaces and true minus signs.
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    return cell.translate(_GROUPING) if _LOOSELY_GROUPED.fullmatch(cell) else cell


def _decimal_mark(rows: Iterable[tuple[int, list[str]]], delimiter: str) -> str:
    """Return the mark that the numbers show. 1,234 does not, unless it has one meaning here."""
    votes: Counter[str] = Counter()
    doubtful: dict[str, str] = {}
    for line, cells in rows:
        for cell in cells:
            if _THOUSANDS.fullmatch(cell):
                doubtful.setdefault(cell[-4], f"line {line} holds {cell!r}")
            elif found := _MARKED.fullmatch(cell):
                votes[found[1] or found[3]] += 1
    if votes:
        return votes.most_common(1)[0][0]
    usual = {",": ".", ";": ","}.get(delimiter)
    if (
        len(doubtful) == 2
        or (usual is None and "," in doubtful)
        or (usual == "," and "." in doubtful)
    ):
        raise SegkitError(
            f"{doubtful.get(',') or doubtful['.']}, which could be thousands or decimals; "
            "save it with commas between cells, and a point before decimals"
        )
    return usual or "."


def _number(cell: str, mark: str) -> float | None:
    other = "," if mark == "." else "."
    if other in cell:
        if not _GROUPED[mark].fullmatch(cell):
            return None
        cell = cell.replace(other, "")
    try:
        return None if "_" in cell else float(cell.replace(",", "."))
    except ValueError:
        return None
