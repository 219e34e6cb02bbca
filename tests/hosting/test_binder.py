"""Binder's steps, without Docker: install the pins, run postBuild, start Jupyter under a prefix."""

import io
import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect
from traitlets.config.loader import PyFileConfigLoader

from tests.chromium import leave
from tests.lab_page import PATIENCE, visit
from tests.servers import AS_FOR_USERS, JUPYTER_URL, free_port, running, wait_for
from workbench.labs.catalogue import LABS

BASE = "/user/some-one/"
TOKEN = "a-secret-of-this-server"
# Binder tells a server how it was launched. Links to this address are read, and never followed.
LAUNCH = {"BINDER_LAUNCH_HOST": "https://binder.invalid/", "BINDER_REQUEST": "v2/gh/o/r/main"}


@pytest.fixture(scope="module")
def binder(image, repository):
    command = [
        *("binder/start", "jupyter", "lab", "--no-browser", "--allow-root", "-y"),
        *("--ip=127.0.0.1", f"--port={free_port()}", f"--ServerApp.base_url={BASE}"),
        f"--IdentityProvider.token={TOKEN}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    env = image.variables | LAUNCH | AS_FOR_USERS
    with running(command, JUPYTER_URL, cwd=repository, env=env) as server:
        yield server


def launched_at(binder, urlpath):
    """Where Binder sends the browser once the server is up."""
    return f"{binder.origin}{BASE}{urlpath}{'&' if '?' in urlpath else '?'}token={TOKEN}"


def app(binder, query):
    return launched_at(binder, f"voila/render/notebooks/app.ipynb?{query}")


def test_everything_that_is_installed_is_pinned(image, repository):
    def pins(text):
        return {
            re.sub(r"[-_.]+(?=.*==)", "-", pin.lower()) for pin in re.findall(r"\S+==\S+", text)
        }

    wanted = pins((repository / "binder/requirements.txt").read_text())
    assert pins((image.prefix / "frozen.txt").read_text()) == wanted


def test_settings_that_the_environment_had_are_kept(image, repository):
    config = image.prefix / "etc/jupyter/jupyter_server_config.py"
    before = config.read_text()
    image.run("binder/postBuild", cwd=repository)
    assert config.read_text() == before
    loaded = PyFileConfigLoader(str(config)).load_config()
    assert loaded.MappingKernelManager == {
        "cull_interval": 45,
        "cull_idle_timeout": 600,
        "transport_encryption": "auto",
    }
    assert loaded.VoilaExporter.template_file == "offline.html.j2"


@pytest.mark.parametrize("key", LABS)
def test_a_lab_runs_from_the_first_page_and_compiles_nothing(image, repository, binder, page, key):
    compiled = image.compiled()
    page.goto(app(binder, ""), timeout=PATIENCE)
    link = page.locator(f"a[href$='lab={key}']").get_attribute("href", timeout=PATIENCE)
    visit(page, link).step()
    assert compiled
    assert image.compiled() == compiled
    assert not list(repository.rglob("*.nbc"))


def test_an_upload_of_over_10_mb_arrives_whole_and_compiles_nothing(image, binder, page):
    compiled = image.compiled()
    file = io.BytesIO()
    np.savetxt(file, np.random.default_rng(0).normal(size=(250_000, 2)), delimiter=",")
    assert file.tell() > 12_000_000
    lab = visit(page, app(binder, "lab=series"))
    upload = {"name": "long.csv", "mimeType": "text/csv", "buffer": file.getvalue()}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.locator(".wb-preview")).to_contain_text("250,000 rows", timeout=PATIENCE)
    assert lab.text("alert") == ""
    lab.step()
    assert image.compiled() == compiled


def test_the_lesson_link_stays_under_the_prefix_and_opens_a_live_lesson(binder, page):
    visit(page, app(binder, "lab=orthogonal-search"))
    page.locator("a.wb-lesson").click(timeout=PATIENCE)
    page.wait_for_url(f"**{BASE}voila/render/notebooks/3-*.ipynb", timeout=PATIENCE)
    page.wait_for_selector("[data-frames]", timeout=PATIENCE)
    expect(page.locator("h1").first).to_contain_text(re.compile("orthogonal search", re.I))


def test_a_share_link_launches_a_new_server_and_gives_the_same_run(binder, page):
    lab = visit(page, app(binder, "lab=online-ec&m=3&seed=7"))
    said = [lab.step() for _ in range(7)]
    link = lab.link()
    assert link.startswith("https://binder.invalid/v2/gh/o/r/main?urlpath=voila%2Frender%2F")
    assert TOKEN not in link
    lab = visit(page, launched_at(binder, parse_qs(urlsplit(link).query)["urlpath"][0]))
    assert page.locator("[data-key=seed] input").input_value() == "7"
    assert [lab.step() for _ in said] == said


def test_a_page_takes_the_spare_kernel_and_ends_it_and_all_fits_in_1_gb(binder, page):
    visit(page, app(binder, "lab=orthogonal-search"))
    leave(page)
    [spare] = binder.wait_for_spares(1)
    visit(page, app(binder, "lab=series")).step()
    assert spare in binder.kernels()
    family = [psutil.Process(binder.process.pid), *binder.wait_for_spares(2)]
    megabytes = sum(each.memory_full_info().pss for each in family) // 10**6
    print(f"Memory of the server, a lab and a spare kernel: {megabytes} MB")
    assert megabytes < 1000
    leave(page)
    wait_for(lambda: spare not in binder.kernels())


def test_the_jupyterlab_link_opens_a_lesson(binder, page):
    page.goto(launched_at(binder, "lab/tree/notebooks/3-orthogonal-search.ipynb"))
    heading = page.locator(".jp-Notebook h1").first
    expect(heading).to_contain_text(re.compile("orthogonal search", re.I), timeout=PATIENCE)
