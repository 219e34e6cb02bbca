"""The docs' recipe for JupyterHub, on a real hub on the loopback address, with two accounts."""

import shutil
from contextlib import ExitStack

import psutil
import pytest

from tests.chromium import leave, offline_page
from tests.hosting.environments import documented, output
from tests.lab_page import PATIENCE, LabPage
from tests.servers import free_port, is_kernel, running, wait_for

ACCOUNTS = "student1", "student2"
PASSWORD = "only-for-this-test"
APP = "voila/render/notebooks/app.ipynb"


@pytest.fixture(scope="module")
def hub(image, repository, tmp_path_factory):
    """The image has had the recipe's first step: the install, and postBuild."""
    folder = tmp_path_factory.mktemp("hub")
    image.run("pip", "install", "jupyterhub")
    output("npm", "install", "--prefix", folder, "configurable-http-proxy@5")
    for account in ACCOUNTS:
        shutil.copytree(repository / "notebooks", folder / account / "notebooks")
    # The accounts are the hub's own, so that the test adds no users to the machine.
    (folder / "jupyterhub_config.py").write_text(f"""
c.JupyterHub.bind_url = "http://127.0.0.1:{free_port()}/"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{free_port()}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{free_port()}"
c.ConfigurableHTTPProxy.command = ["{folder}/node_modules/.bin/configurable-http-proxy"]
c.JupyterHub.db_url = "sqlite:///:memory:"
c.JupyterHub.authenticator_class = "shared-password"
c.SharedPasswordAuthenticator.user_password = {PASSWORD!r}
c.Authenticator.allowed_users = {set(ACCOUNTS)}
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = "{folder}/{{username}}"
c.Spawner.args = ["--allow-root"]
c.Spawner.http_timeout = 200
{documented("python", "c.Spawner.environment")}
""")
    started = r"(?<=JupyterHub is now running at )\S+"
    with running(["jupyterhub"], started, cwd=folder, env=image.variables) as server:
        yield server


def log_in(page, url, account):
    page.goto(url)
    page.get_by_label("Username").fill(account)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click(timeout=PATIENCE)


def stop_my_server(page, url):
    page.goto(f"{url}hub/home")
    page.wait_for_function("window._jupyterhub_page_loaded")  # Until then the button does nothing.
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.get_by_role("button", name="Stop My Server").click()


def test_two_students_each_have_a_server_and_a_run_of_their_own(image, hub, browser):
    compiled = image.compiled()
    with ExitStack() as stack:
        labs = [LabPage(stack.enter_context(offline_page(browser))) for _ in ACCOUNTS]
        link = f"{hub.url}hub/user-redirect/{APP}?lab=online-ec&seed=7"
        for account, lab in zip(ACCOUNTS, labs, strict=True):
            log_in(lab.page, link, account)
            lab.settle()
            assert lab.page.url.startswith(f"{hub.url}user/{account}/{APP}")
            assert lab.page.locator("[data-key=seed] input").input_value() == "7"
            # What one student copies, the other can open.
            link = lab.link()
        untouched = labs[0].text("status")
        labs[1].step()
        assert labs[0].text("status") == untouched
        assert image.compiled() == compiled

        family = psutil.Process(hub.process.pid).children(recursive=True)
        pages = [each for each in family if is_kernel(each) and "QUERY_STRING" in each.environ()]
        assert sorted(each.environ()["JUPYTERHUB_USER"] for each in pages) == list(ACCOUNTS)
        leave(labs[0].page)
        wait_for(lambda: sum(map(is_kernel, pages)) == 1)
        assert labs[0].page.goto(f"{hub.url}user/{ACCOUNTS[1]}/{APP}").status in (403, 404)

        # Stopping a server ends its kernels, spares included.
        kernels = list(filter(is_kernel, psutil.Process(hub.process.pid).children(recursive=True)))
        assert kernels
        for lab in labs:
            stop_my_server(lab.page, hub.url)
        wait_for(lambda: not any(map(is_kernel, kernels)))
