"""Looks at a page in the browser."""

from axe_playwright_python.sync_playwright import Axe


def assert_accessible(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    found = Axe().run(page, options={"iframes": False}).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
