"""Makes the pictures in docs/images from a fresh demo. Run it with `make screenshots`."""

import sys
from tempfile import TemporaryDirectory

from tests.demo.driving import Demo
from tests.support.browser import open_browser
from tests.support.programs import CHECKOUT

IMAGES = CHECKOUT / "docs" / "images"
WINDOW = {"width": 1360, "height": 880}
CRITICAL_DISSENT, REPLAYED = 4, 13


def become(page, account):
    page.goto("/demo/scenarios")
    page.get_by_text("Switch account").click()
    page.get_by_role("button", name=account, exact=True).click()
    page.locator(".account strong").get_by_text(account, exact=True).wait_for()


def save(page, name):
    # The demo's own controls are no part of an installation. The pictures' captions say that the data is a sample.
    page.locator("#demo-notice, #demo-switcher").evaluate_all("found => found.forEach(one => one.remove())")
    page.mouse.move(0, 0)
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")
    print(f"docs/images/{name}.png")


def photograph(page, cases):
    page.goto("/queue/")
    save(page, "queue")

    page.goto(f"/cases/{cases[CRITICAL_DISSENT]}/")
    page.get_by_role("heading", name="Where the panel disagrees").wait_for()
    save(page, "case")

    page.goto("/goals/")
    page.get_by_role("link", name="Make the nightly export").click()
    page.get_by_role("heading", name="Gaps left").wait_for()
    save(page, "goal")

    page.goto("/records/")
    page.get_by_role("link", name="The fish market").click()
    page.get_by_role("heading", name="Why it changed").wait_for()
    save(page, "record")

    become(page, "operator")
    page.goto("/operations?period=7d")
    save(page, "operations")

    become(page, "admin")
    page.goto("/policies/payments/edit")
    policy = page.get_by_role("textbox", name="Policy")
    policy.fill(policy.input_value().replace("mode: recommend", "mode: auto_low_risk"))
    page.get_by_role("button", name="Review changes").click()
    page.locator("#backtest").wait_for()
    save(page, "backtest")

    become(page, "auditor")
    page.goto(f"/cases/{cases[REPLAYED]}/replay/")
    page.get_by_role("link", name="Decided").first.click()
    page.wait_for_url("**/replay/?at=*")
    save(page, "replay")


def main():
    with TemporaryDirectory() as folder, open_browser() as browser:
        # No picture needs a live reviewer, so the model is not downloaded.
        with Demo(folder, env={"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": folder}) as demo:
            page = browser.page(demo.launch().url, viewport=WINDOW)
            page.goto(demo.link)
            photograph(page, demo.scenarios())
            page.close()
        return "\n".join(browser.faults) or None


if __name__ == "__main__":
    sys.exit(main())
