"""An event's results, with one row per student."""

from typing import Any

from grader.event.board import Board
from grader.scoring.score import significant


def event_gradebook(board: Board) -> list[list[Any]]:
    """A header and rows. Before the close it has public scores only. A team with no members gets one row."""
    event, standings, suspects = board.event, board.standings(), board.suspects()
    parts = ["public", "private", "whole"] if standings.closed else ["public"]
    scores = [f"{part}_{metric}" for part in parts for metric in event.spec.titles]
    header = ["student", "team", "data", "entries", "rank", *scores, "note"]
    placed = {row.team.id: row for row in standings.rows if row.rank}
    teams = [row.team for row in placed.values()]
    teams += [team for team in event.teams.all() if team.id not in placed and not team.baseline]
    rows = []
    for team in teams:
        cells: list[Any] = [0, "", *[""] * len(scores), "no entry"]
        if row := placed.get(team.id):
            by_part = [row.public, row.metrics, row.whole] if standings.closed else [row.metrics]
            values = [significant(metrics[name].value) for metrics in by_part for name in event.spec.titles]
            cells = [row.entries, row.rank, *values, "far above the reference" * (row.entry in suspects)]
        rows += [[student, team.name, event.spec.data, *cells] for student in team.members or [""]]
    return [header, *rows]
