"""Firefox and WebKit as Debian installs them, each as a tab that can open, evaluate and click."""

import json
import os
import subprocess
from contextlib import closing, contextmanager, suppress

from selenium.webdriver import WebKitGTK, WebKitGTKOptions, WebKitGTKService
from websocket import create_connection

from tests.chromium import program
from tests.servers import free_port, wait_for

# With no names resolved, only the loopback address is in reach.
_OFFLINE = 'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n'


class FirefoxTab:
    """Speaks WebDriver BiDi, which is built into Firefox. Debian has no geckodriver."""

    def __init__(self, socket):
        self._socket = socket
        self._ask("session.new", capabilities={})
        self._context = self._ask("browsingContext.getTree")["contexts"][0]["context"]

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self._socket.recv())
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, url):
        self._ask("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        target = {"context": self._context}
        text = f"JSON.stringify(({expression}) ?? null)"
        answer = self._ask("script.evaluate", expression=text, target=target, awaitPromise=False)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def click(self, xpath):
        locator = {"type": "xpath", "value": xpath}
        found = self._ask("browsingContext.locateNodes", context=self._context, locator=locator)
        origin = {"type": "element", "element": found["nodes"][0]}
        moves = [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}]
        moves += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {"type": "pointer", "id": "mouse", "actions": moves}
        self._ask("input.performActions", context=self._context, actions=[mouse])


class WebKitTab:
    def __init__(self, driver):
        self._driver = driver

    def open(self, url):
        self._driver.get(url)

    def evaluate(self, expression):
        return self._driver.execute_script(f"return {expression}")

    def click(self, xpath):
        self._driver.find_element("xpath", xpath).click()


@contextmanager
def _started(*command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def firefox(folder):
    (folder / "user.js").write_text(_OFFLINE)
    path, port = program("firefox-esr", "firefox"), free_port()

    def connected():
        with suppress(ConnectionRefusedError):
            return create_connection(f"ws://127.0.0.1:{port}/session", 240, suppress_origin=True)

    with (
        _started(path, "--headless", "--profile", folder, f"--remote-debugging-port={port}"),
        closing(wait_for(connected, 120)) as socket,
    ):
        yield FirefoxTab(socket)


@contextmanager
def webkit(folder):
    """Given the driver's path, Selenium does not look for one to download."""
    path = program("WebKitWebDriver")
    screen = program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp"
    with _started(*screen, stdout=subprocess.PIPE, text=True) as xvfb:
        own = {"DISPLAY": f":{xvfb.stdout.readline().strip()}", "HOME": str(folder)}
        service = WebKitGTKService(path, env=os.environ | own)
        with WebKitGTK(WebKitGTKOptions(), service) as driver:
            yield WebKitTab(driver)
