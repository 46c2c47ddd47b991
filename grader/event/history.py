"""What a team is told about its own entries. `Disclosure` decides how much."""

from typing import Any

from grader.event.feedback import Disclosure
from grader.event.receipt import Receipt
from grader.event.store import Event
from grader.event.teams import Team
from grader.scoring.report import plain_scores


def _listed(event: Event, team: Team, entry: Any, final: Any, disclosure: Disclosure) -> dict[str, Any]:
    scores = event.public_scores(entry["id"], entry["public_metrics"])
    return {
        "id": entry["id"],
        "receipt": entry["receipt"],
        "team": team.name,
        "name": entry["file_name"],
        "received": event.rules.local(entry["received"]).isoformat(timespec="seconds"),
        "data": event.spec.data,
        "metrics": plain_scores(disclosure.of(event.spec, scores)),
        "withdrawn": bool(entry["withdrawn"]),
        "practice": bool(entry["practice"]),
        "final": entry is final,
    }


def history(event: Event, team: Team, disclosure: Disclosure) -> list[dict[str, Any]]:
    """The team's entries, oldest first."""
    entries = event.entries(team)
    final = event.final_entry(team, entries)
    listed = [_listed(event, team, entry, final, disclosure) for entry in entries]
    if disclosure.private and listed:
        event.schedule.note_revealed()
        for each in listed:
            each["private"] = {"metrics": plain_scores(event.report(each["id"], "private").metrics)}
    return listed


def receipt(
    event: Event, team: Team, entry: int, disclosure: Disclosure, now: float, repeat: bool = False
) -> Receipt:
    entries = event.entries(team)
    units = event.keys["public"].units
    own = next(each for each in entries if each["id"] == entry)
    answer = {
        "challenge": event.spec.name,
        "rows": len(units.of_row),
        "units": units.to_dict(),
    }
    if disclosure.in_full:
        answer |= event.report(entry, "public").to_dict()
    if disclosure.private:
        event.schedule.note_revealed()
        answer["private"] = event.report(entry, "private").to_dict()
    answer |= _listed(event, team, own, event.final_entry(team, entries), disclosure)
    return Receipt(event.spec, answer | event.quota(team, now) | {"repeat": repeat})
