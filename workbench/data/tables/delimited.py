"""Text to rows of cells: which delimiter it uses, and where its lines are."""

import csv
import re
from collections import Counter
from collections.abc import Iterator

from workbench.data.files import File, Refusal
from workbench.data.tables.cells import Kind, kind, number

Row = tuple[int, list[str]]

SPACES = " "
# Text never holds a NUL, so with it as the delimiter each line is one cell.
_NONE = "\0"
_SAMPLE_LINES = 300

_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_LINE = re.compile(r".*\n|.+")
# A unit in brackets belongs to the name before it.
_SPACED_CELL = re.compile(r'"([^"]*)"|([^ \t\n]+(?: [(\[][^\d\s]\S*[)\]])?)')
_COMMENT = re.compile(r"\s*(#+|%+|//)[ \t]+(?=\S)")


def delimiter_of(file: File, decimal: str | None) -> str:
    """The first usual delimiter that cuts most lines into the same number of cells."""
    if declared := _DECLARED.match(file.text):
        return declared[1]
    lines = [line for line in file.text[:1_000_000].split("\n")[:_SAMPLE_LINES] if line.strip()]
    lines = [line for line in lines if not _COMMENT.match(line)]
    # The first third is skipped, because titles and export details stand there.
    body = lines[len(lines) // 3 :]
    for delimiter in "\t;|,":
        if delimiter == "," and _commas_are_in_numbers(lines, body, decimal):
            break
        if 2 * sum(delimiter in re.sub('"[^"]*"', "", line) for line in body) > len(body):
            return SPACES if delimiter == "\t" and _tabs_only_align(lines, body) else delimiter
    words = Counter(kind(word) for line in body for word in line.split()[:50])
    is_one_value = all(kind(line.strip()) is not Kind.TEXT for line in body)
    has_one_name = bool(lines) and len(lines[0].split()) == 1 and kind(lines[0]) is Kind.TEXT
    if is_one_value and has_one_name:
        return _NONE
    return SPACES if words[Kind.VALUE] >= words[Kind.TEXT] or file.suffix != ".csv" else _NONE


def _tabs_only_align(lines: list[str], body: list[str]) -> bool:
    """Whether runs of tabs line the columns up, as spaces would, and enclose no empty cells."""
    words = {len(line.split()) for line in body}
    if len(words) > 1 or len({line.count("\t") for line in body}) == 1:
        return False
    most = max(len(re.findall(r"[^\t]+", line.strip())) for line in lines)
    return most <= words.pop() and len({line.rstrip().count("\t") for line in body}) > 1


def _commas_are_in_numbers(lines: list[str], body: list[str], decimal: str | None) -> bool:
    """As in ``1,5 2,5``, or in a single column of ``1,5`` under a single name."""
    rows = [line.split()[:50] for line in body]
    for word in (word for row in rows for word in row if "," in word):
        if word.startswith(",") or word.endswith(",") or kind(word) is Kind.TEXT:
            return False
    if decimal == "," or any(sum("," in word for word in row) > 1 for row in rows):
        return True
    heading = [line for line in lines[:10] if re.search(r"[^\W\deE]", line)]
    if heading:
        return "," not in heading[-1]
    return any(re.search(r",0\d", line) and number(line, ",") is not None for line in body)


def rows_of(file: File, delimiter: str) -> Iterator[Row]:
    """Each record with its line number. Comments above the data lose their ``#``."""
    lines = _uncommented(match[0] for match in _LINE.finditer(file.text))
    if delimiter == SPACES:
        for place, line in enumerate(lines, 1):
            yield place, [quoted or bare for quoted, bare in _SPACED_CELL.findall(line)]
        return
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    place = 1
    try:
        for cells in reader:
            if reader.line_num - place > 100:
                raise csv.Error("a quoted cell runs on for over 100 lines")
            yield place, cells
            place = reader.line_num + 1
    except csv.Error as error:
        raise Refusal(
            f"{file.name}, line {place}: {error}. Look for a quotation mark that is not closed."
        ) from error


def _uncommented(lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        comment = _COMMENT.match(line)
        if comment and re.search(r"[^\W\deE]", line):
            yield line[comment.end() :]
        elif _DECLARED.match(line):
            yield "\n"
        else:
            yield line
            if line.strip():
                break
    yield from lines
