"""The page's files, and the requests that it makes. Pictures are named by number, never by path."""

from __future__ import annotations

import tempfile
import zlib
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
from flask import Flask, Response, abort, request, send_from_directory
from werkzeug.exceptions import HTTPException

from segkit.draw.palette import colors_of
from segkit.errors import SegkitError, cause_of
from segkit.read.scribbles import MAX_CLASSES
from segkit.support.text import printable
from segkit.view import downloads, recipes
from segkit.view.lesson import Lesson
from segkit.view.patch import Patch
from segkit.view.picture import Look
from segkit.view.result import Page, Result
from segkit.view.session import Session, key_of

Query = TypeVar("Query")
_PAGE = Path(__file__).with_name("page")
# Stated, since on Windows the registry may call a script plain text, which no browser runs.
_MEDIA = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_RECIPE = msgspec.json.Decoder(
    recipes.Objects
    | recipes.KMeans
    | recipes.MeanShift
    | recipes.Superpixels
    | recipes.Counting
    | recipes.Cutout
    | Lesson
)


def application(session: Session) -> Flask:
    app = Flask(__name__, static_folder=None)

    def found(key: str) -> tuple[recipes.Recipe, Result]:
        return session.find(key) or abort(410, "this result is no longer kept")

    @app.get("/")
    @app.get("/<name>")
    def page_file(name: str = "index.html") -> Response:
        return send_from_directory(_PAGE, name, mimetype=_MEDIA.get(Path(name).suffix))

    @app.get("/pictures")
    def pictures() -> Response:
        names = [printable(item.from_root.as_posix()) for item in session.inputs]
        brushes = [f"#{bytes(rgb).hex()}" for rgb in colors_of(np.arange(1, MAX_CLASSES + 1))]
        return _json({"identity": session.identity, "names": names, "classColors": brushes})

    @app.get("/pictures/<int:index>")
    def picture(index: int) -> Response:
        return _json(session.picture(index).describe())

    @app.get("/pictures/<int:index>/patch")
    def patch(index: int) -> Response:
        file, media = session.picture(index).encoded(_query(Patch), _query(Look))
        return Response(file, mimetype=media)

    @app.get("/pictures/<int:index>/thumbnail")
    def thumbnail(index: int) -> Response:
        file, media = session.thumbnail(index)
        return Response(file, mimetype=media)

    @app.get("/pictures/<int:index>/pixel/<int:x>/<int:y>")
    def pixel(index: int, x: int, y: int) -> Response:
        return _json(session.picture(index).values_at(x, y))

    @app.post("/results")
    def run() -> Response:
        recipe = _RECIPE.decode(request.get_data())
        result = session.result(recipe)
        files = downloads.describe(session, recipe, result)
        return _json(result.summary() | files | {"key": key_of(recipe)})

    @app.get("/results/<key>/labels")
    def labels(key: str) -> Response:
        return _packed(found(key)[1].labels(_query(Patch)))

    @app.get("/results/<key>/opacity")
    def opacity(key: str) -> Response:
        return _packed(found(key)[1].opacity(_query(Patch)))

    @app.get("/results/<key>/rows")
    def rows(key: str) -> Response:
        return _json(found(key)[1].table(_query(Page)))

    @app.get("/results/<key>/rows/<int:label>")
    def row(key: str, label: int) -> Response:
        return _json(found(key)[1].row(label))

    @app.get("/results/<key>/cloud")
    def cloud(key: str) -> Response:
        return _json(found(key)[1].cloud())

    @app.get("/results/<key>/files/<kind>")
    def download(key: str, kind: str) -> Response:
        recipe, result = found(key)
        suffix = Path(downloads.file_name(session, recipe, kind)).suffix
        with tempfile.TemporaryDirectory(prefix="segkit-") as folder:
            path = Path(folder, kind + suffix)
            downloads.save(session, recipe, result, kind, request.args.get("labels", ""), path)
            return Response(path.read_bytes(), mimetype="application/octet-stream")

    @app.errorhandler(Exception)
    def in_words(error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return Response(error.description, error.code, mimetype="text/plain")
        is_bad_input = isinstance(error, SegkitError | msgspec.DecodeError)
        message = printable(str(error) if is_bad_input else cause_of(error))
        return Response(message, 400 if is_bad_input else 500, mimetype="text/plain")

    return app


def _query(kind: type[Query]) -> Query:
    return msgspec.convert(request.args.to_dict(), kind, strict=False)


def _packed(plane: bytes) -> Response:
    headers = {"Content-Encoding": "deflate"}
    return Response(zlib.compress(plane, 1), mimetype="application/octet-stream", headers=headers)


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), mimetype="application/json")
