"""Keeping apart the students who share a name in Moodle.

Its downloads give a name and a number. The number tells students apart within one assignment, but
is another in the next. So a name is the ID, until it is known to be shared.
"""

import json
from pathlib import Path

REGISTER = "moodle-students.json"


def moodle_ids(register: Path, assignment: str, senders: dict[str, str]) -> dict[str, str]:
    """The ID for each number in ``senders``, which gives each number's name.

    The register keeps them, so that a later download changes no ID, and gives none to another.
    """
    # By name, then by assignment, then by number.
    known = json.loads(register.read_text(encoding="utf-8")) if register.exists() else {}
    for number, name in senders.items():
        # Folders whose names differ only in capitals are one on macOS and Windows.
        known.setdefault(name.casefold(), {}).setdefault(assignment, {}).setdefault(number, None)
    ids = {}
    for number, name in senders.items():
        weeks = known[name.casefold()]
        shared = any(len(numbers) > 1 for numbers in weeks.values())
        new = f"{name}-{assignment}-{number}" if shared else name
        ids[number] = weeks[assignment][number] = weeks[assignment][number] or new
    register.write_text(json.dumps(known, indent=1, ensure_ascii=False), encoding="utf-8")
    return ids
