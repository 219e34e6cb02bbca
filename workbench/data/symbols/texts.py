"""Plain text, FASTA and PAutomaC files as sequences of symbols."""

import io
import re

from workbench.data.files import File, parsing
from workbench.data.symbols.tabular import (
    FEW_LABELS,
    Sequences,
)
from workbench.data.tables.columns import counted
from workbench.data.tables.marks import Marks

_LABEL = re.compile(r"[^\s,;]+")


def from_text(file: File, unit: str, lines: bool, notes: list[str]) -> Sequences:
    text = file.text if unit == "letters" else file.text.rstrip("\n")
    file.check_values(len(text))
    if unit == "auto":
        # Spaces at the end of a line cannot be seen in an editor, so they are not symbols.
        text = "\n".join(map(str.rstrip, text.replace("\xa0", " ").rstrip().split("\n")))
    parts = [text]
    if lines:
        every = [line.strip() for line in text.strip().split("\n")]
        parts = list(filter(None, every))
        if len(parts) < len(every):
            notes.append(f"Skipped {counted(len(every) - len(parts), 'blank line')}.")
    if unit == "letters":
        return [list(re.sub(r"[\W\d_]+", " ", part.lower())) for part in parts]
    if unit == "words":
        return [part.split() for part in parts]
    if unit == "auto":
        if _is_list_of_labels(parts):
            notes.append("Each word was read as one symbol. Otherwise, set unit='characters'.")
            return [_LABEL.findall(part) for part in parts]
        if not lines and len(rows := text.split()) > 1 and " " not in text.strip():
            notes.append("The lines were joined. If each is one sequence, set lines=True.")
            parts = ["".join(rows)]
    return [list(part) for part in parts]


def _is_list_of_labels(parts: list[str]) -> bool:
    """As in ``sun rain sun sun`` or ``3, 1, 2``, and not in prose."""
    rows = [_LABEL.findall(part[:20_000]) for part in parts[:1_000]]
    words = [word for row in rows for word in row]
    if max(map(len, rows), default=0) < 2 or max(map(len, words)) > 30:
        return False
    if all(len(word) == 1 or re.fullmatch(r"-?(0|[1-9]\d{0,3})", word) for word in words):
        return True
    return len(set(words)) <= min(FEW_LABELS, len(words) / 2)


def from_fasta(file: File, marks: Marks, notes: list[str]) -> Sequences:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    file.check_values(len(file.text))
    text = re.sub(r"(?m)^;.*\n", "", file.text).lstrip()
    if not text.startswith(">"):
        raise ValueError(
            f"{file.name} does not start with a FASTA title such as '>name'. "
            "Add one, or set format='text'."
        )
    with parsing(file.name, "FASTA"):
        records = [letters.upper() for _, letters in SimpleFastaParser(io.StringIO(text))]
    if empty := records.count(""):
        notes.append(f"Skipped {counted(empty, 'record')} without a sequence.")
    unknown = sum(record.count("N") for record in records)
    if unknown and "N" not in marks.texts and set().union(*records) <= set("ACGTUN"):
        notes.append(
            f"N, an unknown base, is kept as a symbol ({counted(unknown, 'time')}). "
            "To read it as missing, set missing=['N']."
        )
    return [list(record) for record in records if record]


def from_pautomac(file: File) -> Sequences:
    """The first line counts the strings and the symbols. Each other is a length, then a string."""
    file.check_values(len(file.text) // 2)
    rows: Sequences = []
    for place, line in enumerate(file.text.split("\n"), 1):
        if words := line.split():
            row = [int(word) for word in words if word.isdecimal()]
            fits = row and (
                row[0] == len(row) - 1 and max(row[1:], default=-1) < rows[0][1]
                if rows
                else len(row) == 2
            )
            if len(row) < len(words) or not fits:
                wanted = f"a length, then that many symbols below {rows[0][1]}" if rows else None
                raise ValueError(
                    f"{file.name}, line {place}: PAutomaC has here "
                    f"{wanted or 'the numbers of strings and of symbols'}. "
                    "Correct it, or set format='text'."
                )
            rows.append(row)
    if rows and rows[0][0] != len(rows) - 1:
        raise ValueError(
            f"{file.name} announces {rows[0][0]:,} strings and holds {len(rows) - 1:,}. "
            "Copy it again, or correct its first line."
        )
    return [row[1:] for row in rows[1:]]
