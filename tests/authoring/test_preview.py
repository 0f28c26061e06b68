import http.client
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from reportgen.authoring.preview import Site, serving

PATIENCE = 90_000
SPEC = "title: {}\ndatasets: {{d: data.csv}}\nanalyses: {{m: {{type: describe, columns: {}}}}}\n"


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright, closing(playwright.chromium.launch(executable_path=chromium)) as browser:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE)
        yield page


@pytest.fixture
def preview(tmp_path):
    """Starts the real command and gives its address. It must outlast the test, and then stop cleanly."""

    def stop(process):
        process.terminate()
        errors = process.communicate()[1]
        assert (process.returncode, "Traceback" in errors) == (0, False), errors

    def start():
        command = [sys.executable, "-m", "reportgen", "preview", "spec.yaml"]
        process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        stack.callback(stop, process)
        return process.stdout.readline().split()[1]

    with ExitStack() as stack:
        yield start


def status(address, path, **headers):
    with closing(http.client.HTTPConnection(urlsplit(address).netloc)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def test_the_page_follows_every_save_and_recovers_from_mistakes(project, preview, page, tmp_path):
    project(SPEC.format("First", "x"))
    page.goto(preview())
    heading, body = page.locator("h1"), page.locator("body")
    expect(heading).to_have_text("First")

    project(SPEC.format("Second", "'<i>xx'"))
    expect(body).to_contain_text("spec.yaml:3The dataset 'd' has no column '<i>xx'.")
    project("title: [")
    expect(body).to_contain_text("not valid YAML")
    (tmp_path / "spec.yaml").unlink()
    expect(body).to_contain_text("Cannot read the spec")

    project(SPEC.format("Third", "x") + "output: {theme: {css: own.css}}")
    expect(body).to_contain_text("Cannot read 'own.css'")
    (tmp_path / "own.css").write_text("h1 { color: rgb(1, 2, 3) }")
    expect(heading).to_have_text("Third")
    (tmp_path / "own.css").write_text("h1 { color: rgb(4, 5, 6) }")
    expect(heading).to_have_css("color", "rgb(4, 5, 6)")

    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "report.html.j2").write_text("{% if %}")
    project(SPEC.format("Third", "x") + "output: {theme: {templates: own}}")
    expect(body).to_contain_text("report.html.j2:1")
    (tmp_path / "own" / "report.html.j2").unlink()
    expect(heading).to_have_text("Third")

    (tmp_path / "data.csv").write_text("x\n700\n800\n900\n")
    expect(body).to_contain_text("The mean of x is 800")
    assert not (tmp_path / "reports").exists()


def test_the_page_follows_a_shared_spec_from_one_mistake_to_the_next(project, preview, page):
    project("extends: base.yaml")
    page.goto(preview())
    expect(page.locator("body")).to_contain_text("There is no spec 'base.yaml'")
    project("title: [", "base.yaml")
    expect(page.locator("body")).to_contain_text("not valid YAML")
    project(SPEC.format("Shared", "x"), "base.yaml")
    expect(page.locator("h1")).to_have_text("Shared")


def test_a_batch_serves_its_overview_and_each_group(project, preview, page, tmp_path):
    project(SPEC.format("Shop", "x") + "batch: {by: g}")
    (tmp_path / "data.csv").write_text("x,g\n1,a\n2,a\n4,a\n4,São Paulo\n5,São Paulo\n9,São Paulo\n")
    page.goto(address := preview())
    links = page.locator("a:not([href^='#'])").evaluate_all("links => links.map(link => link.pathname)")
    assert [status(address, link) for link in links] == [200, 200]
    # The overview's own script still runs.
    page.locator(".groups input").fill("paulo")
    page.locator(".groups tbody tr:visible a").click()
    expect(page.locator("header")).to_contain_text("São Paulo")

    project(SPEC.format("Store", "x") + "batch: {by: g}")
    expect(page.locator("h1")).to_have_text("Store")
    expect(page.locator("header")).to_contain_text("São Paulo")

    project(SPEC.format("Whole", "x"))
    expect(page.locator("body")).to_contain_text("no such page")
    page.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("Whole")


def test_nothing_but_the_report_is_served_and_only_under_a_local_name(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site = Site()
    site.show({"/": b"report"}, [])
    with serving(site, 0) as address:
        assert urlsplit(address).hostname == "127.0.0.1"
        assert [status(address, path) for path in ("/", "/data.csv", "/../data.csv")] == [200, 404, 404]
        assert status(address, "/", Host="example.org") == 403


def test_a_port_in_use_and_a_missing_spec_are_refused(cli, project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("preview", project(), "--port", taken.getsockname()[1])
    assert (done.returncode, "Choose another with --port" in done.stderr) == (2, True)
    done = cli("preview", "absent.yaml")
    assert (done.returncode, done.stderr) == (2, "error: absent.yaml: There is no such spec. Name one YAML file.\n")
