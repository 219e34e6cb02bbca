"""What a visitor does in a lab."""

from playwright.sync_api import expect

PATIENCE = 240_000


def settle(page):
    """Wait until the lab has drawn its answer to the last action."""
    page.wait_for_selector("[data-frames]:not(.wb-waiting)", timeout=PATIENCE)


def visit(page, url):
    page.goto(url, timeout=PATIENCE)
    settle(page)
    assert alert(page) == ""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def status(page):
    return page.locator(".wb-status").inner_text()


def alert(page):
    return page.locator(".wb-alert").text_content()


def step(page):
    """Press Step, see that something happened, and return what the lab says of it."""
    before = status(page)
    press(page, "Step")
    expect(page.locator(".wb-status")).not_to_have_text(before, timeout=PATIENCE)
    expect(page.get_by_role("button", name="Pause", exact=True)).to_have_count(0, timeout=PATIENCE)
    assert alert(page) == ""
    return status(page)


def shared_link(page):
    press(page, "Copy link")
    return page.locator("input.wb-link").input_value()
