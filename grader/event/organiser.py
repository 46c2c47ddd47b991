"""The organiser's pages. Until the close they, too, show nothing of the private part."""

import io
import time
from typing import Any

from flask import Blueprint, redirect, render_template, request, send_file, session, url_for

from grader.errors import Refusal
from grader.event.gradebook import event_gradebook
from grader.event.receipt import history
from grader.event.rules import Rules, update_rules
from grader.event.site import found, site, uploaded_file
from grader.event.teams import ROSTER_COLUMNS, read_roster, split_members, token_hash
from grader.gradebook.spreadsheet import as_csv
from grader.reading.tables import parse_table

organiser = Blueprint("organiser", __name__, url_prefix="/organiser")


def _sign_in_page(problem: str = "") -> tuple[str, int]:
    return render_template("sign_in.html", action=url_for(".sign_in"), who="organiser", problem=problem), 401


@organiser.before_request
def require_token() -> Any:
    if request.endpoint != "organiser.sign_in" and not site().event.teams.is_organiser(
        session.get("organiser")
    ):
        return _sign_in_page()
    return None


def _back() -> Any:
    return redirect(url_for(".overview"), 303)


@organiser.post("/sign-in")
def sign_in() -> Any:
    hashed = token_hash(request.form.get("token", ""))
    if not site().event.teams.is_organiser(hashed):
        return _sign_in_page("That is not the organiser's token.")
    session["organiser"] = hashed
    return _back()


@organiser.get("")
def overview() -> str:
    event, suspects = site().event, site().board.suspects()
    teams = [team for team in event.teams.all() if not team.baseline]
    entries: dict[int, list[Any]] = {team.id: [] for team in teams}
    for entry in event.db.all("SELECT id, team, received, withdrawn FROM entries ORDER BY received"):
        entries.setdefault(entry["team"], []).append(entry)
    flagged = [t for t in teams if any(e["id"] in suspects and not e["withdrawn"] for e in entries[t.id])]
    revealed = event.db.setting("revealed")
    return render_template("organiser.html", teams=teams, entries=entries, flagged=flagged, revealed=revealed)


@organiser.get("/teams/<int:number>")
def team(number: int) -> str:
    event = site().event
    matches = [each for each in event.teams.all() if each.id == number and not each.baseline]
    found(matches)
    entries, suspects = history(event, matches[0]), site().board.suspects()
    return render_template("organiser_team.html", team=matches[0], entries=entries, suspects=suspects)


@organiser.post("/teams")
def add_teams() -> str:
    if "name" in request.form:
        roster = {request.form["name"]: split_members([request.form.get("members", "")])[0]}
    else:
        roster = read_roster(parse_table(*uploaded_file(), ROSTER_COLUMNS, site().event.upload_limit))
    return _tokens(site().event.teams.register(roster))


@organiser.post("/token")
def replace_token() -> str:
    return _tokens({request.form["name"]: site().event.teams.replace_token(request.form["name"])})


def _tokens(tokens: dict[str, str]) -> str:
    return render_template("tokens.html", tokens=tokens)


@organiser.post("/teams/<int:number>/withdraw")
def withdraw(number: int) -> Any:
    site().event.withdraw(request.form["receipt"], "restore" not in request.form)
    return redirect(url_for(".team", number=number), 303)


@organiser.post("/deadline")
def set_deadline() -> Any:
    event = site().event
    if "close" in request.form:
        deadline = f"{event.rules.local(time.time()):%Y-%m-%d %H:%M:%S} {event.rules.zone}"
    elif Rules(deadline := request.form["deadline"].strip()).closed():
        raise Refusal(f"{deadline} has passed. To end the event, use the button that closes it now.")
    elif event.rules.closed() and event.db.setting("revealed") and "reopen" not in request.form:
        raise Refusal("The private scores have been shown. To reopen the event all the same, tick the box.")
    update_rules(event.task.folder, deadline=deadline)
    return _back()


@organiser.get("/gradebook.csv")
def gradebook() -> Any:
    content = as_csv(event_gradebook(site().board)).encode("utf-8-sig")
    return send_file(io.BytesIO(content), "text/csv", as_attachment=True, download_name="gradebook.csv")
