import csv

from playwright.sync_api import expect

from reviewhub.importing.uploads import MOST_BYTES
from tests.support.browser import serious_findings

ROWS = "statement;occurred_at;risk\n=Zoë's claim;01/02/2027;\nOdd;01/02/2027;R9\n" + "Another;03/04/2027;\n" * 600


def test_a_person_imports_a_file_answers_its_question_and_exports_the_cases(browser, embedded):
    page = browser.as_new_account(embedded.start(), "person", "reviewer")
    page.goto("/cases/")
    page.get_by_role("link", name="Import", exact=True).click()

    def choose(content):
        page.get_by_label("File", exact=True).set_input_files(
            {"name": "rows.csv", "mimeType": "text/csv", "buffer": content}
        )

    choose(b"x" * (MOST_BYTES + 1))
    assert "at most 10 MB" in page.get_by_label("File", exact=True).evaluate("input => input.validationMessage")
    choose(ROWS.encode("utf-8-sig"))
    findings = serious_findings(page)
    page.get_by_role("button", name="Import").click()
    page.get_by_label("01/02/2027 means").select_option("day-first")
    page.get_by_role("button", name="Read it this way").click()
    expect(page.get_by_text("Some rows refused")).to_be_visible(timeout=120_000)
    expect(page.locator(".stat strong")).to_have_text(["601", "0", "1"])
    expect(page.get_by_role("row").last).to_contain_text("risk")
    findings += serious_findings(page)

    page.goto("/cases/?q=claim")
    page.get_by_role("link", name="Export").click()
    findings += serious_findings(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert [row["statement"] for row in csv.DictReader(file)] == ["'=Zoë's claim"]
    assert findings == []
