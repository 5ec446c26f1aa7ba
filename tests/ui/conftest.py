"""A real IPython shell, and a real JupyterLab in a real browser."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from playwright.sync_api import expect, sync_playwright
from traitlets.config import Config

PATIENCE = 60  # seconds; only a failing test waits this long


@pytest.fixture
def messy(tmp_path, monkeypatch):
    """Two files in the current folder, with a likely match and a conflict of units."""
    monkeypatch.chdir(tmp_path)
    for name, frame in messy_frames().items():
        frame.to_csv(f"{name}.csv", index=False)
    return tmp_path


def messy_frames():
    rng = np.random.default_rng(0)

    def cohort(rows):
        age = rng.integers(30, 80, rows)
        creatinine = rng.lognormal(0, 0.2, rows).round(2)
        return pd.DataFrame(
            {
                "age": age,
                "sex": rng.choice(["female", "male"], rows),
                "creatinine": creatinine,
                "pulse": (50 + age / 2 + rng.normal(0, 3, rows)).round(1),
                "relapse": (age + rng.normal(0, 12, rows) > 55).astype(int),
            }
        )

    trial = cohort(70).drop(columns="pulse").rename(columns={"sex": "Gender"})
    trial["creatinine"] = (trial["creatinine"] * 88.4).round(1)
    return {"clinic": cohort(90), "trial 2": trial}


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    main = sys.modules["__main__"]
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_line_magic("load_ext", "comimp_nb")
    yield shell
    InteractiveShell.clear_instance()
    sys.modules["__main__"] = main


class Notebook:
    """One open notebook. `wizard` locates the wizard in it."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        self.wizard = page.locator(".ci-wizard")

    def command(self, name, **arguments):
        script = "([name, args]) => jupyterapp.commands.execute(name, args).then(() => null)"
        self.page.evaluate(script, [name, arguments])

    def button(self, name):
        # An icon's glyph counts as part of a button's name, so match on the text.
        return self.wizard.get_by_role("button").and_(self.wizard.get_by_text(name, exact=True))

    def click(self, *names):
        for name in names:
            self.button(name).first.click()

    def shows(self, text):
        expect(self.wizard.get_by_text(text).locator("visible=true").first).to_be_visible()

    def cells(self):
        model = "jupyterapp.shell.currentWidget.content.model"
        return self.page.evaluate(f"{model}.toJSON().cells.map((cell) => cell.source)")

    def run(self, code):
        """Run code in a new last cell, and return its output."""
        self.page.evaluate(
            """(source) => {
                const book = jupyterapp.shell.currentWidget.content;
                book.model.sharedModel.addCell({ cell_type: "code", source });
                book.activeCellIndex = book.widgets.length - 1;
            }""",
            code,
        )
        self.command("notebook:run-cell")
        return self.page.locator(".jp-Cell.jp-mod-active .jp-OutputArea")


class Lab:
    def __init__(self, browser, root, address, token):
        self.browser, self.root, self.address, self.token = browser, root, address, token

    @contextmanager
    def notebook(self, *cells, files=()):
        """Open and run a notebook, in a folder of its own with copies of `files`."""
        folder = self.root / f"study-{secrets.token_hex(3)}"
        folder.mkdir()
        for file in files:
            shutil.copyfile(file, folder / Path(file).name)
        book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        book.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(book, folder / "merge.ipynb")
        laptop = {"width": 1366, "height": 768}
        clipboard = ["clipboard-read", "clipboard-write"]
        with self.browser.new_context(viewport=laptop, permissions=clipboard) as context:
            context.set_default_timeout(PATIENCE * 1000)
            page = context.new_page()
            place = f"lab/workspaces/{folder.name}/tree/{folder.name}/merge.ipynb"
            page.goto(f"{self.address}{place}?token={self.token}")
            page.wait_for_function(
                """() => window.jupyterapp?.shell.currentWidget?.sessionContext
                    ?.session?.kernel?.status === "idle" """
            )
            notebook = Notebook(page, folder)
            notebook.command("notebook:run-all-cells")
            yield notebook
            page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")


@contextmanager
def running_lab(home, chromium):
    """JupyterLab as `comimp lab` starts it, on this machine only and with settings of its own."""
    server_settings = {
        "ServerApp": {"ip": "127.0.0.1"},
        "LabApp": {
            "expose_app_in_browser": True,
            "news_url": None,
            "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
            "extension_manager": "readonly",
        },
    }
    (home / "jupyter_server_config.json").write_text(json.dumps(server_settings))
    notices = home / "lab/user-settings/@jupyterlab/apputils-extension"
    notices.mkdir(parents=True, exist_ok=True)
    (notices / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    command = [sys.executable, "-m", "comimp_nb", "lab", home / "work", "--no-browser"]
    command += ["--port=0", "--allow-root"]
    with (home / "log").open("w") as log:
        environment = os.environ | dict.fromkeys(places, str(home))
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        # The server writes this page last, once it has a port.
        deadline = time.monotonic() + PATIENCE
        while not list(home.glob("jpserver-*-open.html")):
            assert server.poll() is None and time.monotonic() < deadline, (home / "log").read_text()
            time.sleep(0.1)
        info = json.loads(next(home.glob("jpserver-*.json")).read_text())
        expect.set_options(timeout=PATIENCE * 1000)
        with sync_playwright() as playwright:
            flags = ["--disable-background-networking"]
            browser = playwright.chromium.launch(executable_path=chromium, args=flags)
            yield Lab(browser, home / "work", info["url"], info["token"])
    finally:
        server.terminate()
        server.wait()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    names = ("chromium", "chromium-browser", "google-chrome")
    chromium = next(filter(None, map(shutil.which, names)), None)
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no Chromium on the PATH.")
    with running_lab(tmp_path_factory.mktemp("jupyter"), chromium) as running:
        yield running
