"""Chromium under Playwright, cut off from everything but the loopback address."""

import os
import re
import shlex
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

_BROWSERS = (
    *("chromium", "chromium-browser", "google-chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_ELSEWHERE = re.compile(r"^https?://(?!(127\.0\.0\.1|localhost)[:/])")
# A page that is left ends its kernel with one last request. Playwright's routes would hold it up.
_OFFLINE = (
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
)
# Playwright's own setting holds only while a page lives, and so not for that last request.
_SELF_SIGNED = "--ignore-certificate-errors"


def program(*names):
    """The path of the first that is installed. Without one a test skips, but in CI it fails."""
    if (path := next(filter(None, map(shutil.which, names)), None)) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")
    return path


def offline_script(folder):
    """A script that starts Chromium, for a tool that takes a browser's path and no options."""
    script, command = folder / "chromium", shlex.join([program(*_BROWSERS), *_OFFLINE])
    script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    script.chmod(0o755)
    return script


@contextmanager
def launched():
    path = program(*_BROWSERS)
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        options = ["--disable-gpu", *_OFFLINE, _SELF_SIGNED]
        browser = playwright.chromium.launch(executable_path=path, args=options)
        yield browser
        browser.close()


def leave(tab):
    """Leaving a page, unlike closing its context, lets Voila end the page's kernel."""
    if tab.url == "about:blank":
        return
    tab.on("dialog", lambda dialog: dialog.accept())
    tab.goto("about:blank")


@contextmanager
def offline_page(browser, **options):
    """A new visitor's tab. A request to another machine fails the test."""
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
    context.set_default_timeout(60_000)
    asked = []
    context.on("request", lambda request: asked.append(request.url))
    try:
        yield context.new_page()
    finally:
        for tab in context.pages:
            leave(tab)
        context.close()
    blocked = list(filter(_ELSEWHERE.match, asked))
    assert not blocked, f"the page asked other machines for {blocked}"
