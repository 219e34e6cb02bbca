"""A lab in a browser tab, used as a visitor would."""

import json

from playwright.sync_api import expect

PATIENCE = 240_000

_FIGURES = """() => Object.fromEntries(
[...document.querySelectorAll("[data-panel]")].map((card) => {
  const data = card.querySelector(".wb-plot:not([hidden]) .js-plotly-plot")?._fullData;
  const numbers = data?.map(({ x, y, z }) => [x, y, z].map((v) => Array.from(v ?? [], String)));
  const text = card.querySelector(".wb-html").textContent;
  return [card.dataset.panel, numbers ? JSON.stringify(numbers) : text];
}))"""


class LabPage:
    def __init__(self, page, url=None):
        self.page = page
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        if url:
            page.goto(url, timeout=PATIENCE)
            self.settle()

    def settle(self):
        """Wait until the page has drawn its answer to the last action."""
        self.page.wait_for_selector(
            ".wb[data-frames]:not(.wb-waiting, .wb-finishing)", timeout=PATIENCE
        )

    def rest(self):
        """Wait until the job under way has ended."""
        self.settle()
        self.button("Play").wait_for(timeout=PATIENCE)
        self.settle()

    def button(self, name):
        return self.page.locator(".wb").get_by_role("button", name=name, exact=True).first

    def press(self, name):
        self.button(name).click()
        self.settle()

    def step(self):
        """Press Step, see that something happened, and return what the lab says of it."""
        before = self.text("status")
        self.press("Step")
        self.rest()
        assert self.text("alert") == ""
        assert self.text("status") != before
        return self.text("status")

    def set(self, key, value):
        control = self.page.locator(f'[data-key="{key}"]')
        if control.locator("select").count():
            control.locator("select").select_option(value)
        else:
            box = control.locator("input.wb-number, input[type=text]")
            box.fill(str(value))
            box.press("Enter")
        self.settle()

    def value(self, key):
        """What a control shows."""
        return self.page.locator(f'[data-key="{key}"] :is(select, .wb-number)').input_value()

    def upload(self, path):
        self.page.locator(".wb input[type=file]").set_input_files(path)
        expect(self.page.locator(".wb-main")).to_contain_text(path.name, timeout=PATIENCE)
        self.settle()

    def download(self, label, folder):
        self.button("Download").click()
        with self.page.expect_download() as offered:
            self.press(label)
        offered.value.save_as(path := folder / offered.value.suggested_filename)
        return path

    def link(self):
        self.button("Copy link").click()
        return self.page.locator("input.wb-link").input_value()

    def text(self, name):
        return self.page.locator(f".wb-{name}").inner_text()

    def frames(self):
        return int(self.page.locator(".wb").get_attribute("data-frames"))

    def figures(self):
        """What each panel has drawn: a figure's numbers, or its text."""
        return self.page.evaluate(_FIGURES)


def visit(page, url):
    """Open a lab that must start without an alert."""
    lab = LabPage(page, url)
    assert lab.text("alert") == ""
    return lab


def wait_for_kernel(page):
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )


def in_jupyterlab(page, server, name, *cells):
    """Run a new notebook of these cells, and return the first lab that it shows."""
    empty = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "cells": [empty | {"source": cell} for cell in cells],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    (server.folder / f"{name}.ipynb").write_text(json.dumps(notebook))
    page.goto(f"{server.url}lab/workspaces/{name}/tree/{name}.ipynb?token={server.token}")
    wait_for_kernel(page)
    page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells'); }")
    lab = LabPage(page)
    lab.settle()
    return lab
