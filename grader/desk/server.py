"""Starts the desk, and stops it."""

import contextlib
import secrets
import socket
import threading
import webbrowser
from pathlib import Path

import flask
from waitress.server import create_server

from grader.classroom.batch import prepare_for_marking
from grader.classroom.store.database import STATE
from grader.desk.guard import Guard
from grader.desk.pages import documents, groups, history, home, questions, similar, students, sync
from grader.desk.publisher import Publisher
from grader.desk.state import Desk
from grader.desk.views import handle_errors, note_the_marker

LOOPBACK = "127.0.0.1"
LARGEST_REQUEST = 16 << 20
THREADS = 12
LAST_PORT = f"{STATE}/port"


def serve(out: Path, port: int, course: Path | None, *, trust: bool, opens_a_browser: bool) -> None:
    prepare_for_marking(out, course)
    desk, key, listener = Desk(out), secrets.token_urlsafe(24), _listen(out, port)
    with Publisher(desk, course, trust) as publisher:
        app = Guard(application(desk, publisher), key)
        server = create_server(app, sockets=[listener], threads=THREADS, max_request_body_size=LARGEST_REQUEST)
        link = f"http://{LOOPBACK}:{listener.getsockname()[1]}/{key}/"
        print(f"{link}\nEach mark is saved as you make it. Press Ctrl-C to stop.", flush=True)
        if opens_a_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        server.run()  # it returns on Ctrl-C
        listener.close()
        print("Bringing the reports and the grades up to date.", flush=True)


def _listen(out: Path, port: int) -> socket.socket:
    """By default on the last port again, since a browser keeps what it could not save under that address."""
    listener = None
    with contextlib.suppress(OSError, ValueError):
        listener = socket.create_server((LOOPBACK, port or int((out / LAST_PORT).read_text("ascii"))))
    listener = listener or socket.create_server((LOOPBACK, port))
    (out / LAST_PORT).write_text(str(listener.getsockname()[1]), "ascii")
    return listener


def application(desk: Desk, publisher: Publisher) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.extensions |= {"desk": desk, "publisher": publisher}
    app.after_request(note_the_marker)
    handle_errors(app)
    for pages in (home, questions, groups, students, history, documents, similar, sync):
        app.register_blueprint(pages.pages)
    return app
