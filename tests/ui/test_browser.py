"""The wizard in real JupyterLab, in Chromium."""

from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pandas as pd
import pytest
from playwright.sync_api import expect

from comimp_nb.ui.wizard.browser import UPLOAD_BYTES

HOSTILE = """<img src=x onerror="window.hacked=1"> $a$ '''"""


def test_comimp_lab_leaves_authentication_on(lab):
    with pytest.raises(HTTPError, match="403"):
        build_opener(ProxyHandler({})).open(f"{lab.address}api/contents")


def test_from_messy_files_to_a_cell_that_repeats_the_merge(lab, messy):
    clinic = pd.read_csv("clinic.csv").rename(columns={"pulse": HOSTILE})
    clinic.to_csv("clinic.csv", index=False)
    cell = "import comimp_nb as ci\nci.wizard()"
    with lab.notebook(cell, files=["clinic.csv"]) as book:
        wizard, page = book.wizard, book.page
        book.click("clinic.csv", "Upload")
        wizard.locator("input[type=file]").set_input_files("trial 2.csv")
        book.shows("70 rows, 4 columns")

        book.click("Continue")
        wizard.get_by_label("Target").select_option("relapse")
        book.click("Accept", HOSTILE)
        book.shows("Accepted")
        wizard.get_by_label("Role").nth(3).select_option("carried")
        expect(wizard.locator(".ci-is-carried")).to_contain_text(HOSTILE)
        book.click("Undo")
        expect(wizard.locator(".ci-is-carried")).to_have_count(0)
        wizard.get_by_label("Name", exact=True).fill(f"{HOSTILE}!")
        page.keyboard.press("Enter")
        book.shows(f"{HOSTILE}!")

        # By keyboard, whose keys must not reach the notebook: there, x cuts the cell.
        book.button("Continue").press("Enter")
        book.shows("needs an answer")
        wizard.get_by_role("radio").nth(1).focus()
        page.keyboard.press("x")
        page.keyboard.press("ArrowUp")
        book.shows("All settled")
        expect(wizard.get_by_role("radio").first).to_be_checked()

        book.click("Continue")
        wizard.get_by_label("Random seed").fill("-1")
        page.keyboard.press("Enter")
        expect(wizard.get_by_role("alert")).to_contain_text("whole number")

        book.click("Merge")
        book.shows("Brier score")
        expect(wizard.locator("td.ci-filled").first).to_be_visible()
        assert wizard.evaluate("box => box.scrollWidth <= box.clientWidth")

        book.click("Continue", "Bind")
        book.shows("Bound")
        with page.expect_download() as download:
            book.click("Download")
        assert f"{HOSTILE}!" in pd.read_csv(download.value.path())
        book.click("Copy")
        book.shows("Copied")
        copied = page.evaluate("navigator.clipboard.readText()")
        book.click("Insert below")
        expect(page.locator(".jp-Cell").nth(2)).to_contain_text("%%comimp")
        assert book.cells() == [cell, "%load_ext comimp_nb", copied]

        book.run("first = merged")
        book.run(copied)
        same = book.run("merged is not first and merged.data.equals(first.data)")
        expect(same).to_contain_text("True")
        expect(book.run("merged")).to_contain_text(f"{HOSTILE}!")
        assert page.evaluate("window.hacked") is None
        assert page.locator(".ci img, .ci mjx-container").count() == 0


def test_uploads_that_are_large_too_large_or_broken(lab, tmp_path):
    large, huge, broken = (tmp_path / name for name in ("large.csv", "huge.csv", "broken.xlsx"))
    large.write_text("age,note\n" + f"50,{'x' * 1000}\n" * 11_000)  # past Jupyter's 10 MiB
    with huge.open("wb") as sparse:
        sparse.truncate(UPLOAD_BYTES + 1)
    broken.write_text("not a workbook")
    with lab.notebook("%load_ext comimp_nb", "%comimp") as book:
        book.click("Upload")
        book.wizard.locator("input[type=file]").set_input_files([huge, large, broken])
        book.shows("huge.csv is too large")
        book.shows("11,000 rows")
        assert (book.folder / "comimp-uploads/large.csv").read_bytes() == large.read_bytes()
        card = book.wizard.locator(".ci-card", has=book.page.get_by_role("alert"))
        expect(card).to_contain_text("not a .xlsx file")
        card.get_by_role("button", name="Remove").click()
        book.shows("1 source")
