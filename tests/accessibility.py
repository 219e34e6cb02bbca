"""axe-core's check of a page against WCAG 2.1, at levels A and AA."""

from axe_playwright_python.sync_playwright import Axe

_RULES = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], "resultTypes": ["violations"]}


def violations(page):
    """A line for each element that breaks a rule. Give a frame's own ``Frame`` to check that."""
    found = Axe().run(page, options=_RULES | {"iframes": False}).response["violations"]
    return [
        f"{rule['id']} at {node['target'][0]}: {node['failureSummary']}"
        for rule in found
        for node in rule["nodes"]
    ]
