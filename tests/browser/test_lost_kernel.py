"""A lab whose kernel is gone says so. For a stopped server, see tests/hosting."""

import pytest
from playwright.sync_api import expect

from tests.lab_page import LabPage, in_jupyterlab, wait_for_kernel

pytestmark = pytest.mark.slow

# Ends the page's kernel behind its back, as culling does.
_CULL = """async () => {
  const { kernelId } = JSON.parse(document.getElementById("jupyter-config-data").textContent);
  const _xsrf = document.cookie.match(/_xsrf=([^;]*)/)[1];
  const body = new URLSearchParams({ _xsrf });
  return (await fetch(`/voila/api/shutdown/${kernelId}`, { method: "POST", body })).ok;
}"""

# As on a busy machine: anywidget's time for loading a script is over before the script has come.
_HURRY = """{
  const timeout = AbortSignal.timeout.bind(AbortSignal);
  AbortSignal.timeout = (milliseconds) => timeout(milliseconds === 2000 ? 0 : milliseconds);
}"""


def test_play_without_a_kernel_says_so_and_reload_brings_the_settings_back(page, voila):
    lab = LabPage(page, f"{voila}app.ipynb?lab=orthogonal-search&theme=dark&hide=beta")
    lab.set("d1", -2)
    assert page.evaluate(_CULL)
    page.evaluate("""() => {
      const box = document.querySelector('[data-key="d2"] .wb-number');
      box.value = -3;
      box.dispatchEvent(new Event("change"));
      document.querySelector(".wb-primary").click();
    }""")
    expect(page.locator(".wb-lost")).to_contain_text("The connection has ended")
    expect(page.locator(".wb-primary")).to_have_text("Play")
    with page.expect_navigation():
        lab.button("Reload").click()
    lab.settle()
    assert (lab.value("d1"), lab.value("d2")) == ("-2", "-3")
    assert page.url.endswith("&hide=beta&theme=dark")
    assert "OS moved" in lab.step()
    expect(page.locator(".wb-lost")).to_be_hidden()


def test_in_jupyterlab_a_late_lab_recovers_and_a_dead_one_says_to_run_its_cell(page, jupyterlab):
    page.add_init_script(_HURRY)
    lab = in_jupyterlab(
        page, jupyterlab, "lost", "from workbench.labs import SearchLab\nSearchLab()"
    )
    assert "OS moved" in lab.step()
    assert any("Failed to initialize model" in error for error in lab.errors)
    expect(page.get_by_text("is not running")).to_be_hidden()

    page.evaluate("() => jupyterapp.commands.execute('docmanager:save')")
    page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(page.locator(".wb-lost")).to_contain_text("has ended. Run its cell again.")

    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    wait_for_kernel(page)
    expect(page.get_by_text("This widget is not running. Run its cell again")).to_be_visible()
    assert "model not found" not in page.locator(".jp-Notebook").inner_text()
    page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells'); }")
    lab.settle()
    assert "OS moved" in lab.step()
