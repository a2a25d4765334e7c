"""Serve the editor to one person on this machine."""

import secrets
import socket
from contextlib import suppress
from importlib.resources import files

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from music21_rnbert.core.errors import OptionError, RnbertError
from music21_rnbert.editor import answers
from music21_rnbert.editor.opening import Editor
from music21_rnbert.page.engraver import music_font

LOOPBACK = "127.0.0.1"
_SHARED_WITH_REPORT = ("score.css", "boxes.js", "bars.js")
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "font-src data:; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class EditorServer:
    """Listens at `address` from the start, and answers once it is run. Port 0 is any free one."""

    def __init__(self, editor: Editor, port: int = 0) -> None:
        try:
            self._listener = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise OptionError(f"port {port} cannot be used; choose another `port=`") from error
        # Without this, an answer's second packet waits 40 ms for the first to be acknowledged.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        host, secret = f"{LOOPBACK}:{self._listener.getsockname()[1]}", secrets.token_urlsafe(18)
        self.address = f"http://{host}/{secret}/"
        application = _guarded(_application(editor, secret), host, secret)
        self._uvicorn = uvicorn.Server(
            uvicorn.Config(
                application, log_level="error", lifespan="off", ws="none", proxy_headers=False
            )
        )

    def run(self) -> None:
        """Answer until Ctrl-C, or until another thread calls `stop`."""
        with self._listener, suppress(KeyboardInterrupt):
            self._uvicorn.run([self._listener])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


def _guarded(application: ASGIApp, host: str, secret: str) -> ASGIApp:
    """Refuse whatever lacks the secret, comes from another site, or calls us by another name."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        headers, given = Headers(scope=scope), scope["path"].removeprefix("/").partition("/")[0]
        is_ours = (
            secrets.compare_digest(given.encode(errors="replace"), secret.encode())
            and headers.getlist("host") == [host]
            and headers.getlist("origin") in ([], [f"http://{host}"])
        )
        refusal = PlainTextResponse("Open the whole address that rnbert edit printed.", 403)
        await (application if is_ours else refusal)(scope, receive, send)

    return guard


def _application(editor: Editor, secret: str) -> Starlette:
    assets = _assets()

    async def asset(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in assets:
            return PlainTextResponse("There is no such page.", 404)
        return Response(assets[name], 200, _HEADERS, _MEDIA_TYPES[name.rpartition(".")[2]])

    calls = [_route(editor, answer) for answer in (*answers.IN_TURN, *answers.ASIDE)]
    pages = [Route("/", asset), Route("/{name}", asset)]
    return Starlette(routes=[Mount(f"/{secret}", routes=calls + pages)])


def _route(editor: Editor, answer: answers.Answer) -> Route:
    async def respond(request: Request) -> Response:
        asked = None
        with suppress(ValueError, RecursionError):
            asked = await request.json()
        try:
            if not isinstance(asked, dict):
                raise OptionError("Expected a JSON object.")
            if answer in answers.ASIDE:
                return JSONResponse(await run_in_threadpool(answer, editor, asked), 200, _HEADERS)
            return JSONResponse(answer(editor, asked), 200, _HEADERS)
        except RnbertError as error:
            return JSONResponse({"error": str(error)}, 200, _HEADERS)

    return Route(f"/api/{answer.__name__}", respond, methods=["POST"])


def _assets() -> dict[str, bytes]:
    """Every file that is served, read once. No request ever names a path on disk."""
    own = files("music21_rnbert.editor").joinpath("static").iterdir()
    shared = (files("music21_rnbert.page").joinpath(name) for name in _SHARED_WITH_REPORT)
    served = (each for each in (*own, *shared) if each.name.rpartition(".")[2] in _MEDIA_TYPES)
    return {each.name: each.read_bytes() for each in served} | {"music.css": music_font().encode()}
