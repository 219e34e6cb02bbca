import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_example_runs_and_prints_what_it_says(capsys):
    (example,) = re.findall(r"(?s)```python\n(.*?)```", README)
    exec(example, {})
    letter, interval = capsys.readouterr().out.split("\n", 1)
    assert f"# {letter}\n" in example and "nan" not in interval.lower()


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r".*bin/pytest", README)
    assert command in (ROOT / ".ci" / "run").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_the_manuals_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
