"""The manual's table of contents. It is the README's table, so there is no second list to keep."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def contents(root: Path = ROOT) -> dict[str, list[str]]:
    """The pages in the README's table, each with those under it: api-series is under api."""
    readme = (root / "README.md").read_text(encoding="utf-8")
    listed = re.findall(r"(?m)^\| \[.*?\]\(docs/([\w-]+)\.md\)", readme)
    others = sorted({page.stem for page in root.glob("docs/*.md")}.difference(listed))
    under = {page: [each for each in others if each.startswith(f"{page}-")] for page in listed}
    for page in set(others).difference(*under.values()):
        raise ValueError(f"Add docs/{page}.md to the README's table of the manual.")
    return under


def linked_files(page: Path) -> list[Path]:
    targets = re.findall(r"\]\((?!\w+:|#)([^)#?]+)", page.read_text(encoding="utf-8"))
    return [(page.parent / target).resolve() for target in targets]


def of_lab(key: str) -> str:
    """The page and section on a lab, from the table in docs/labs.md."""
    table = (ROOT / "docs" / "labs.md").read_text(encoding="utf-8")
    found = re.search(rf"(?m)^\| \[.*?\]\((.*?)\) \| `\?lab={key}`", table)
    if found is None:
        raise ValueError(f"Add the lab {key} to the table in docs/labs.md.")
    return f"labs.md{found[1]}" if found[1].startswith("#") else found[1]
