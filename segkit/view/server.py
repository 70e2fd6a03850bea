"""Serving the page to this machine alone, and only to whoever has its address."""

from __future__ import annotations

import re
import secrets
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Self
from wsgiref.types import StartResponse, WSGIEnvironment

import waitress
from flask import Response

from segkit.errors import SegkitError
from segkit.support.parallel import abandoned_if
from segkit.view.routes import application
from segkit.view.session import Session

MOST_REQUEST_BYTES = 8 << 20
_LOOPBACK = "127.0.0.1"
# With any port, since a tunnel may start at another one.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server:
    """Listens from the moment that it is made, on `port` or on a free one, and answers in `run`."""

    def __init__(self, session: Session, port: int = 0) -> None:
        self._session, self._secret = session, secrets.token_urlsafe(24)
        self._app = application(session)
        self._app.after_request(_with_headers)
        try:
            self._server = waitress.create_server(
                self._answer,
                host=_LOOPBACK,
                port=port,
                threads=6,
                max_request_body_size=MOST_REQUEST_BYTES,
                channel_request_lookahead=1,  # So that a closed connection is noticed.
                ident="segkit",
            )
        except OSError as error:
            cause = (error.strerror or str(error)).lower()
            raise SegkitError(f"cannot use port {port}: {cause}; give another --port") from error
        self.address = f"http://{_LOOPBACK}:{self._server.effective_port}/{self._secret}/"

    def run(self) -> None:
        """Answer until Ctrl-C."""
        threading.Thread(target=self._read_first_picture, daemon=True).start()
        self._server.run()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.close()

    def _read_first_picture(self) -> None:
        with suppress(Exception):  # The page asks again, and shows the cause.
            self._session.picture(0).thumbnail()

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        host = environ.get("HTTP_HOST", "")
        secret, slash, path = environ["PATH_INFO"].removeprefix("/").partition("/")
        is_own = _OWN_HOST.fullmatch(host) and environ.get("HTTP_ORIGIN") in (
            None,
            f"http://{host}",
        )
        if not (is_own and secrets.compare_digest(secret.encode(), self._secret.encode())):
            refusal = "Open the whole address that segkit view printed."
            return Response(refusal, 403, _HEADERS, "text/plain")(environ, start_response)
        environ |= {"SCRIPT_NAME": f"/{secret}", "PATH_INFO": slash + path}
        # The page cancels work by dropping its request.
        with abandoned_if(environ["waitress.client_disconnected"]):
            return self._app(environ, start_response)
        return Response(status=204)(environ, start_response)


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
