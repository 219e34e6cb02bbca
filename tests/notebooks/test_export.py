import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image
from playwright.sync_api import expect

from tests.labs.recordings import contents, statuses
from workbench.cli import main

SCRIPT = {"workbench": {"record": [2]}}


def written(folder, *cells):
    nbformat.write(new_notebook(cells=list(cells)), path := folder / "my lecture.ipynb")
    return path


@pytest.mark.slow
def test_a_notebook_becomes_one_page_with_its_formulas_figures_and_labs(tmp_path, page):
    (tmp_path / "rain.csv").write_text("rain <b>\n1\n3\n2\n")
    Image.new("RGB", (2, 2)).save(tmp_path / "dot.png")
    path = written(
        tmp_path,
        new_markdown_cell(r"$\newcommand{\R}{\mathbb R}$ If $x < 2$: $$\boxed{\R} \tag{7}$$"),
        new_markdown_cell("![A dot](dot.png)"),
        new_code_cell("import pandas as pd\nfrom workbench import labs, plots"),
        new_code_cell("pd.DataFrame({'price': ['$5 to $6']})"),
        new_code_cell("plots.table(pd.read_csv('rain.csv')).show()"),
        new_code_cell(
            "import ipywidgets as w\nlab = labs.OnlineECLab()\n"
            "w.VBox([w.Label('<i>mine'), w.IntSlider(description='n'), lab.widget])",
            metadata=SCRIPT,
        ),
        new_code_cell("lab.step(100)\nprint('seen', lab.result.seen)"),
    )
    before = path.read_bytes()
    assert main(["export", str(path)]) == 0
    assert path.read_bytes() == before
    html = (exported := path.with_suffix(".html")).read_text(encoding="utf-8")
    assert [each[:10] for each in statuses(html)] == ["Symbol 105", "Symbol 106", "Symbol 107"]

    page.goto(exported.as_uri())
    for part in "menclose mi[mathvariant=double-struck]", "mlabeledtr":
        expect(page.locator(f"math {part}")).to_have_count(1)
    assert page.locator("merror").count() == 0
    assert page.locator("img").get_attribute("src").startswith("data:image/png")
    for text in "seen 105", "<i>mine", "The control “n” works only", "read_csv", "$5 to $6":
        expect(page.locator("main")).to_contain_text(text)
    plot = page.locator(".wb-embed .js-plotly-plot").first
    assert plot.evaluate("plot => Array.from(plot._fullData[0].y)") == [1, 3, 2]
    page.get_by_role("button", name="Step").click()
    expect(page.locator(".wb-status")).to_contain_text("Symbol 106")


@pytest.mark.slow
def test_without_code_only_the_tagged_cells_show_theirs(tmp_path):
    shown = new_code_cell("for_readers = 1", metadata={"tags": ["show-code"]})
    lab = new_code_cell("from workbench import labs\nlabs.SearchLab()", metadata=SCRIPT)
    path = written(tmp_path, new_code_cell("password = 6\npassword * 7007"), shown, lab)
    assert main(["export", str(path), "--no-code", "--output", str(tmp_path / "a.html")]) == 0
    body = (tmp_path / "a.html").read_text(encoding="utf-8").partition("</main>")[0]
    assert "password" not in body and "42042" in body and "for_readers" in body
    assert len(contents(body)) == 1 and "not running" not in body


@pytest.mark.slow
def test_a_cell_that_fails_is_named_and_the_old_page_stays(tmp_path, capsys):
    path = written(tmp_path, new_markdown_cell("# A"), new_code_cell("1 / 0"))
    path.with_suffix(".html").write_text("old")
    assert main(["export", str(path)]) == 1
    assert "Cell 2 of my lecture.ipynb raised ZeroDivisionError" in capsys.readouterr().err
    assert path.with_suffix(".html").read_text() == "old"


@pytest.mark.parametrize("content", [b"a,b\n1,2\n", b"[1]", b"{}", b"\xff\xfe", b""])
def test_what_is_no_notebook_is_refused(tmp_path, capsys, content):
    (path := tmp_path / "a.ipynb").write_bytes(content)
    assert main(["export", str(path)]) == 1
    assert "is not a Jupyter notebook" in capsys.readouterr().err


def test_a_missing_notebook_is_named(tmp_path, capsys):
    assert main(["export", str(tmp_path / "gone.ipynb")]) == 1
    out, error = capsys.readouterr()
    assert out == "" and "There is no file" in error


@pytest.mark.parametrize(
    ("output", "message"), [("my lecture.ipynb", "End its name"), ("no/a.html", "does not exist")]
)
def test_a_bad_output_is_refused_before_the_notebook_runs(tmp_path, capsys, output, message):
    path = written(tmp_path, new_code_cell("1 / 0"))
    assert main(["export", str(path), "--output", str(tmp_path / output)]) == 1
    assert message in capsys.readouterr().err
