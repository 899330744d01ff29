"""Uses the desk as its pages do, with no browser and no socket."""

import html
import re
import secrets

from bs4 import BeautifulSoup

from grader.classroom.batch import prepare_for_marking
from grader.desk.publisher import Publisher
from grader.desk.server import application
from grader.desk.state import Desk, token


class Visit:
    """One marker. The files are brought up to date after each command."""

    def __init__(self, out, beside=None, trust=False):
        prepare_for_marking(out, None)
        self.desk = beside.desk if beside else Desk(out)
        self.publisher = beside.publisher if beside else Publisher(self.desk, None, trust)
        self.client = application(self.desk, self.publisher).test_client()
        self.publish()
        self.client.get("/")

    def publish(self):
        return self.publisher.catch_up(with_reports=True)

    def sync(self, *commands, place=None):
        return self.client.post("/sync", json={"commands": commands, "place": place}).json

    def do(self, do, **fields):
        command = {"id": secrets.token_hex(4), "do": do, **fields}
        outcome = self.sync(command)["outcomes"][command["id"]]
        self.publish()
        return outcome

    def news(self, key=None, question="q1"):
        place = {"question": question, "key": key and token(key), "listing": "", "since": 0, "isByFigure": False}
        return self.sync(place=place)["news"]

    def view(self, key, question="q1"):
        return self.news(question=question)["answers"][token(key)]

    def mark(self, key, do, question="q1", **fields):
        """As from a page that is up to date."""
        shown = {name: self.view(key, question)[name] for name in ("seen", "version", "passage")}
        return self.do(do, **{"whose": token(key), "item": question, **shown, **fields})

    def page(self, path):
        response = self.client.get(path, follow_redirects=True)
        assert response.status_code == 200, response.text
        return BeautifulSoup(response.text, "html.parser")

    def text(self, path):
        return " ".join(html.unescape(self.page(path).body.get_text(" ")).split())

    def student(self, key):
        return self.text(f"/student/{token(key)}")

    def submit(self, path, button, within="", **typed):
        """Sends the first form whose id starts so and that has this button. A student's id may stand for the path."""
        page = self.page(path if path.startswith("/") else f"/student/{token(path)}")
        forms = page.find_all("form", id=re.compile(f"^{within}"))
        pressed = next(each for form in forms for each in form.find_all("button") if button in each.text)
        fields = {}
        for each in [*pressed.find_parent("form").select("input:not([type=radio]), textarea"), pressed]:
            if each.get("name"):
                fields[each["name"]] = each.text if each.name == "textarea" else each.get("value", "")
        return self.do(**fields | typed)
