"""The pages for participants."""

import time
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, send_file, session, url_for
from markdown_it import MarkdownIt
from markupsafe import Markup

from grader.errors import Refusal
from grader.event.progress import progress_plot
from grader.event.receipt import history, receipt
from grader.event.site import found, site
from grader.event.teams import Team, token_hash

pages = Blueprint("pages", __name__)


def _signed_in() -> Team | None:
    return site().event.teams.with_token_hash(session.get("team"))


def _team() -> Team:
    return _signed_in() or abort(redirect(url_for("pages.team"), 303))


def _board(template: str) -> str:
    standings = site().board.standings()
    site().note_if_revealed(standings.closed)
    plot = progress_plot(standings, site().event.rules, time.time())
    return render_template(template, standings=standings, plot=plot, now=time.time())


@pages.get("/")
def leaderboard() -> str:
    return _board("leaderboard.html")


@pages.get("/standings")
def standings() -> str:
    """The part of the leaderboard that refreshes itself."""
    return _board("standings.html")


@pages.get("/data")
def data() -> str:
    files = site().event.task.files
    readme = files["README.md"].read_text(encoding="utf-8", errors="replace") if "README.md" in files else ""
    about = MarkdownIt("js-default").disable("image").render(readme)  # this preset escapes HTML
    return render_template("data.html", files=files, about=Markup(about))


@pages.get("/files/<path:name>")
def download(name: str) -> Any:
    files = site().event.task.files
    found(name in files)
    return send_file(files[name], as_attachment=True)


@pages.get("/team")
def team(problem: str = "") -> str:
    if (own := _signed_in()) is None:
        return render_template("sign_in.html", action=url_for(".sign_in"), who="team", problem=problem)
    event = site().event
    entries, remaining = history(event, own), event.remaining(own)
    return render_template("team.html", team=own, entries=entries, remaining=remaining, problem=problem)


@pages.post("/team/sign-in")
def sign_in() -> Any:
    hashed = token_hash(request.form.get("token", ""))
    if site().event.teams.with_token_hash(hashed) is None:
        session.pop("team", None)
        return team("No team has that token. Ask the organiser for yours."), 401
    session["team"] = hashed
    return redirect(url_for(".team"), 303)


@pages.post("/sign-out")
def sign_out() -> Any:
    session.clear()
    return redirect(url_for(".leaderboard"), 303)


@pages.post("/team/entries")
def submit() -> Any:
    try:
        answer = site().accept_upload(_team()).to_dict()
    except Refusal as refusal:
        return team(f"{refusal}\nThis upload cost you nothing."), 422
    return redirect(url_for(".entry", code=answer["receipt"], repeat=answer["repeat"] or None), 303)


@pages.get("/team/entries/<code>")
def entry(code: str) -> str:
    event, own = site().event, _team()
    matches = [each["id"] for each in event.entries(own) if each["receipt"] == code]
    found(matches)
    shown = receipt(event, own, matches[0], repeat="repeat" in request.args)
    return render_template("entry.html", blocks=shown.blocks())


@pages.post("/team/final")
def pick_final() -> Any:
    site().event.pick_final(_team(), request.form.get("receipt"))
    return redirect(url_for(".team"), 303)
