"""Starts the desk, and stops it."""

import os
import secrets
import threading
import webbrowser
from pathlib import Path

import flask
from waitress.server import create_server

from grader.classroom.store.markbook import Markbook
from grader.desk import documents, handins, home, questions, similar
from grader.desk.guard import Guard
from grader.desk.refresher import Refresher
from grader.desk.state import Desk
from grader.desk.views import handle_errors, note_the_marker

LOOPBACK = "127.0.0.1"
LARGEST_REQUEST = 200_000
THREADS = 8


def serve(out: Path, port: int, course: Path | None, *, trust: bool, opens_a_browser: bool) -> None:
    book, key = Markbook(out), secrets.token_urlsafe(24)
    refresher = Refresher(out, book, course, trust)
    refresher.prepare()
    server = create_server(
        Guard(application(Desk(out, book, refresher)), key),
        host=LOOPBACK,
        port=port,
        threads=THREADS,
        max_request_body_size=LARGEST_REQUEST,
    )
    link = f"http://{LOOPBACK}:{server.effective_port}/{key}/"  # type: ignore[union-attr]
    print(f"{link}\nEach mark is saved as you make it. Press Ctrl-C to stop.", flush=True)
    if opens_a_browser:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    with refresher:
        server.run()  # it returns on Ctrl-C
        print("Bringing the reports and the grades up to date.", flush=True)


def application(desk: Desk) -> flask.Flask:
    app = flask.Flask(__name__, root_path=os.fspath(Path(__file__).parent))
    app.extensions["desk"] = desk
    app.before_request(desk.book.catch_up)
    app.after_request(note_the_marker)
    handle_errors(app)
    for pages in (home, questions, handins, documents, similar):
        app.register_blueprint(pages.pages)
    return app
