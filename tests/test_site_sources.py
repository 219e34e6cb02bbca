"""What goes into the site. These need neither Sphinx nor a build: ``tests/site`` has the rest."""

from urllib.parse import parse_qs, urlsplit

import pytest

from docs.site import manual
from docs.site.live import Live
from docs.site.pages import with_site_links
from docs.site.runs import Runs, fingerprint
from workbench.labs import catalogue


def test_every_page_of_the_manual_is_in_its_table_of_contents():
    contents = manual.contents()
    assert "api-series" in contents["api"]
    pages = [page.stem for page in manual.ROOT.glob("docs/*.md")]
    assert sorted(sum(contents.values(), list(contents))) == sorted(pages)


def test_a_page_that_the_readme_forgets_is_named(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "README.md").write_text("| [Labs](docs/labs.md) | All of them |\n")
    for name in "labs", "labs-new", "labsolete":
        (tmp_path / "docs" / f"{name}.md").touch()
    with pytest.raises(ValueError, match=r"docs/labsolete\.md"):
        manual.contents(tmp_path)


@pytest.mark.parametrize("key", catalogue.LABS)
def test_each_lab_has_its_place_in_the_manual(key):
    assert (manual.ROOT / "docs" / manual.of_lab(key).partition("#")[0]).is_file()


def test_binder_gets_the_settings_whole():
    query = "lab=system&poles=0.8%C2%B10.4i,-0.5&r=2"
    url = urlsplit(Live("uni/course", "term/1").lab(query).url)
    assert (url.netloc, url.path) == ("mybinder.org", "/v2/gh/uni/course/term%2F1")
    assert parse_qs(url.query) == {"urlpath": [f"voila/render/notebooks/app.ipynb?{query}"]}


def test_a_lesson_opens_in_jupyterlab_on_binder_or_at_home():
    name = "7-your-own-data.ipynb"
    assert Live("uni/course").notebook(name).url.endswith(f"=lab%2Ftree%2Fnotebooks%2F{name}")
    assert Live().notebook(name).command == ".venv/bin/workbench lessons"


@pytest.mark.parametrize(
    ("target", "on_the_site"),
    [
        ("app.ipynb", "(/index.md)"),
        ("app.ipynb?lab=series&n_x=2", "(../labs/series.html?lab=series&n_x=2){.external}"),
        ("../notebooks/app.ipynb?lab=system", "(../labs/system.html?lab=system){.external}"),
        ("3-orthogonal-search.ipynb", "(3-orthogonal-search.ipynb)"),
    ],
)
def test_a_link_to_the_app_leads_to_its_page(target, on_the_site):
    assert with_site_links(f"See [this]({target}).") == f"See [this]{on_the_site}."


def test_a_run_is_kept_until_its_source_or_the_package_changes(tmp_path):
    def kept(result, source, **options):
        return Runs(tmp_path, **options).kept("run", source, lambda: {"made": result})["made"]

    assert [kept(1, b"a"), kept(2, b"a"), kept(3, b"b")] == [1, 1, 3]
    assert [kept(4, b"b", package="other"), kept(5, b"c", reuse=True)] == [4, 4]


def test_the_packages_code_outdates_a_run_and_its_styles_do_not(tmp_path):
    before = fingerprint(tmp_path)
    (tmp_path / "lab.css").write_text("a {}")
    assert fingerprint(tmp_path) == before
    (tmp_path / "lab.py").write_text("a = 1")
    assert fingerprint(tmp_path) != before
