"""Lets through only what the marker's own browser sends from the desk's own pages."""

import hmac
import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Request, Response

OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")
"""Another name may lead here too, if its owner points it at this machine. The port is free, for a tunnel's sake."""
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; "
    "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'self'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-store",
}


class Guard:
    """The key is the first part of every path. A cookie would also be sent to any other server on this machine."""

    def __init__(self, app: WSGIApplication, key: str) -> None:
        self._app, self._key = app, key

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        key, _slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        if refusal := self._refusal(Request(environ), key):
            response = Response(refusal, 403)
        else:
            response = Response.from_app(self._app, environ | {"SCRIPT_NAME": f"/{key}", "PATH_INFO": f"/{rest}"})
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response(environ, start)

    def _refusal(self, request: Request, key: str) -> str:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not OWN_HOST.fullmatch(host):
            return "The desk answers only at 127.0.0.1."
        only_reads = request.method in ("GET", "HEAD")
        if origin != f"http://{host}" and not (origin is None and only_reads):
            return "This request does not come from the desk's own page."
        if not hmac.compare_digest(key.encode(), self._key.encode()):
            return "Open the link that `grader mark` printed. It is a new one at each start."
        return ""
