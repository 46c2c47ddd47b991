"""Puts the pages and the API together as a WSGI application, with the defences that they share."""

import hashlib
import secrets
import sqlite3
from typing import Any
from urllib.parse import quote

from flask import Flask, Response, abort, render_template, request, session
from flask.sessions import SecureCookieSessionInterface
from jinja2 import ChoiceLoader, PackageLoader
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.middleware.proxy_fix import ProxyFix

from grader.display.blocks import Stamp
from grader.errors import Refusal
from grader.event.api import api
from grader.event.feedback import headline
from grader.event.organiser import organiser
from grader.event.pages import pages
from grader.event.rules import time_until
from grader.event.site import Site, arrived
from grader.event.store import Event, NotOpen, OverQuota
from grader.scoring.score import Score

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _Cookies(SecureCookieSessionInterface):
    """Kept to HTTPS where that is in use, and from the other sites on a shared host."""

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure

    def get_cookie_path(self, app: Flask) -> str:
        return quote(request.script_root) or "/"


def _csrf_token() -> str:
    return session.setdefault("csrf", secrets.token_hex(16))


def _check_csrf() -> None:
    if request.method == "POST" and request.blueprint not in ("api", None):
        expected = session.get("csrf")
        sent = request.form.get("csrf", "")
        if not (expected and secrets.compare_digest(expected.encode(), sent.encode())):
            abort(403, "This form has expired, or came from another site. Reload the page and try again.")


def _problem(message: str, status: int) -> tuple[Any, int]:
    is_api = request.path.startswith("/api/")
    return {"error": message} if is_api else render_template("problem.html", problem=message), status


def create_app(event: Event) -> Flask:
    app = Flask(__name__)
    key = event.db.setting("cookie_key")
    app.config.update(
        SECRET_KEY=key,
        SESSION_COOKIE_SAMESITE="Lax",
        # Browsers share cookies among the ports of one host, and so among events.
        SESSION_COOKIE_NAME="glitchlab-" + hashlib.sha256(key.encode()).hexdigest()[:8],
        MAX_CONTENT_LENGTH=event.upload_limit + 10_000,
        MAX_FORM_MEMORY_SIZE=event.upload_limit,
    )
    app.session_interface = _Cookies()
    # These headers shape only the links and the cookie of the answer, so a false one harms only its sender.
    app.wsgi_app = ProxyFix(app.wsgi_app, x_for=0, x_proto=1, x_host=1, x_prefix=1)  # type: ignore[method-assign]
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.jinja_loader = ChoiceLoader([PackageLoader("grader.event"), PackageLoader("grader.display")])
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(
        spec=event.spec, stamp=Stamp(event.spec.data), csrf=_csrf_token, headline=headline(event.spec)
    )
    app.jinja_env.globals["time_until"] = time_until
    app.jinja_env.filters["score"] = lambda plain, metric: Score.from_dict(plain, event.spec.decimals(metric))
    app.context_processor(
        lambda: {"rules": event.rules, "now": arrived(), "phase": event.rules.phase(arrived())}
    )
    app.extensions["glitchlab"] = Site(event)
    app.before_request(_check_csrf)
    for blueprint in (api, pages, organiser):
        app.register_blueprint(blueprint)

    @app.after_request
    def defend(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(Refusal)
    def refused(refusal: Refusal) -> Any:
        return _problem(str(refusal), {NotOpen: 403, OverQuota: 429}.get(type(refusal), 422))

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> Any:
        too_large = (
            f"The upload is over the limit of {event.upload_limit / 1e6:g} MB. Keep only the columns needed."
        )
        message = too_large if isinstance(error, RequestEntityTooLarge) else str(error.description)
        headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
        return *_problem(message, error.code or 500), headers

    @app.errorhandler(OSError)
    @app.errorhandler(sqlite3.OperationalError)
    def not_saved(error: Exception) -> Any:
        app.logger.error("Could not save: %s. Is the disk full?", error)
        return _problem("The server could not save this, and nothing was counted. Tell the organiser.", 503)

    return app
