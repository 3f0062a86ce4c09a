"""A web server for one person on this machine."""

import contextlib
import mimetypes
import os
import re
import socket
import sys
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from hearts_agents.table.host import UnknownGameError
from hearts_env import HeartsError
from hearts_env.errors import whole_number

LOOPBACK = "127.0.0.1"
MAX_BODY = 4096
STATIC = Path(__file__).parent / "static"
# Any port, since an SSH tunnel may change it. Another name is a foreign site that has pointed its DNS here.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class StalePageError(HeartsError):
    """The game has moved on, or the file has been replaced, since the page last saw it."""


def page_app(page: str) -> FastAPI:
    """An app that serves this page and its files to pages of its own origin alone."""
    app = FastAPI(openapi_url=None)  # Its documentation pages would load scripts from the internet.
    app.state.background = contextlib.ExitStack()  # Closed when the server stops.
    mimetypes.add_type("text/javascript", ".js")  # The Windows registry may say otherwise.
    app.mount("/static", StaticFiles(directory=STATIC))
    app.get("/")(lambda: FileResponse(STATIC / page))

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _refusal(request) or await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(HeartsError)
    async def explain(_: Request, error: HeartsError) -> Response:
        return _error({StalePageError: 409, UnknownGameError: 404}.get(type(error), 400), str(error))

    @app.exception_handler(RequestValidationError)
    async def explain_request(_: Request, error: RequestValidationError) -> Response:
        return _error(400, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()))

    return app


def _refusal(request: Request) -> Response | None:
    headers = request.headers
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return _error(403, f"this table answers only to {LOOPBACK} and localhost")
    foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    following_a_link = request.url.path == "/" and headers.get("sec-fetch-mode") == "navigate"
    if headers.get("origin", f"http://{host}") != f"http://{host}" or (foreign and not following_a_link):
        return _error(403, "this table answers only its own pages")
    if request.method == "POST":
        if headers.get("content-type", "").partition(";")[0].strip() != "application/json":
            return _error(415, "a request must be JSON")
        length = headers.get("content-length", "")
        if not length.isdecimal() or int(length) > MAX_BODY or "transfer-encoding" in headers:
            return _error(413, f"a request must state its length, of at most {MAX_BODY:,} bytes")
    return None


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status)


def listen(port: int) -> socket.socket:
    """Port 0 takes any that is free."""
    try:
        return socket.create_server((LOOPBACK, whole_number("port", port, 0, 65535)))
    except OSError as error:
        raise HeartsError(f"cannot use port {port}: {os.strerror(error.errno or 0)}; try another --port") from None


class _Server(uvicorn.Server):
    def run(self, sockets: list[socket.socket] | None = None) -> None:
        with self.config.app.state.background:  # type: ignore[union-attr]
            super().run(sockets)


def server_for(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=2)
    return _Server(config)


def serve(app: FastAPI, port: int, open_browser: bool) -> None:
    """Run until Ctrl-C."""
    with listen(port) as listener:
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        print(f"The table is at {url} (Ctrl-C closes it)", flush=True)
        if open_browser and _has_a_screen():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server_for(app).run([listener])


def _has_a_screen() -> bool:
    """Without one, `webbrowser` would take over the terminal with a text browser."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
