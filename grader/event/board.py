"""The standings: public scores while the event runs, private scores once it has closed."""

import logging
import math
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from grader.event.store import Event, Part
from grader.event.teams import Team
from grader.scoring.intervals import Estimate
from grader.scoring.ranking import merit, tied_groups
from grader.scoring.report import estimate, plain_scores, with_intervals
from grader.scoring.score import Score

REFERENCE = "reference"
"""The baseline that suspiciously good entries are measured against."""

Metrics = dict[str, Score]


@dataclass(frozen=True)
class Row:
    team: Team
    entry: int
    received: float
    entries: int
    metrics: Metrics
    """What the row is ranked by: on the public part, or after the close on the private part."""
    rank: int | None = None
    group: int | None = None
    """Teams share a group if the paired test cannot tell them from its first. None until worked out."""
    public_rank: int | None = None
    public: Metrics = field(default_factory=dict)
    whole: Metrics = field(default_factory=dict)


@dataclass(frozen=True)
class Standings:
    closed: bool
    rows: list[Row]
    progress: dict[int, list[tuple[float, float]]]
    """For each team's id, the time and value of each new best public score."""

    @property
    def ties_pending(self) -> bool:
        return any(row.rank and row.group is None for row in self.rows)


class Board:
    """Order and scores are always current. Ties need each team's entry resampled once, so after a restart
    they follow in the background, or at once from `settle`."""

    def __init__(self, event: Event) -> None:
        self.event = event
        self._public = cache(event.public_scores)
        self._metrics = cache(self._score)
        self._estimates: dict[tuple[int, Part], Estimate] = {}
        self._cached: tuple[object, Standings] | None = None
        self._last_grouped: tuple[Standings, Standings] | None = None
        self._lock, self._wanted, self._settled = threading.Lock(), threading.Event(), threading.Event()

    def _score(self, entry: int, part: Part) -> Metrics:
        """Also keeps what the paired test needs."""
        event = self.event
        estimates = estimate(event.keys[part], event.predictions(entry, part))
        self._estimates[entry, part] = estimates[event.spec.metric]
        return with_intervals(event.spec, estimates)

    def _ordered(self, closed: bool) -> Standings:
        with self._lock:
            if self._cached is None or self._cached[0] != (self.event.db.revision, closed):
                self._cached = (self.event.db.revision, closed), self._compute(closed)
            return self._cached[1]

    def _compute(self, closed: bool) -> Standings:
        event, by_team, progress = self.event, defaultdict(list), {}
        query = "SELECT id, team, received, public_score, withdrawn FROM entries WHERE NOT withdrawn"
        for entry in event.db.all(query + " ORDER BY received, id"):
            by_team[entry["team"]].append(entry)
        teams, rows = [team for team in event.teams.all() if by_team[team.id]], []
        for team in teams:
            records: list[Any] = []
            bar = -math.inf
            for entry in by_team[team.id]:
                if (worth := merit(event.spec, entry["public_score"])) > bar or not records:
                    records.append(entry)
                    bar = worth
            progress[team.id] = [
                (e["received"], e["public_score"]) for e in records if e["public_score"] is not None
            ]
            best = records[-1]
            rows.append(
                Row(team, best["id"], best["received"], len(by_team[team.id]), self._public(best["id"]))
            )
        rows = self._ranked(rows)
        if closed:
            rows = self._ranked([self._final(row, by_team[row.team.id]) for row in rows])
        return Standings(closed, rows, progress)

    def _final(self, row: Row, entries: list[Any]) -> Row:
        final = self.event.final_entry(row.team, entries)
        return replace(
            row,
            entry=final["id"],
            received=final["received"],
            metrics=self._metrics(final["id"], "private"),
            public_rank=row.rank,
            public=self._public(final["id"]),
            whole=self._metrics(final["id"], "whole"),
        )

    def _ranked(self, rows: list[Row]) -> list[Row]:
        """Equal scores rank by earlier submission. Baselines take their place, but no rank."""
        spec = self.event.spec
        rows = sorted(
            rows, key=lambda row: (-merit(spec, row.metrics[spec.metric].value), row.received, row.entry)
        )
        ranks = iter(range(1, len(rows) + 1))
        return [replace(row, rank=None if row.team.baseline else next(ranks)) for row in rows]

    def _grouped(self, standings: Standings, work: bool) -> Standings:
        """With the tied groups, if every ranked entry has been resampled. With `work`, it is."""
        if (last := self._last_grouped) and last[0] is standings:
            return last[1]
        part: Part = "private" if standings.closed else "public"
        ranked = [row.entry for row in standings.rows if row.rank]
        for entry in ranked:
            if (entry, part) not in self._estimates:
                if not work:
                    return standings
                self._metrics(entry, part)
        groups = dict(
            zip(ranked, tied_groups([self._estimates[entry, part] for entry in ranked]), strict=True)
        )
        grouped = replace(
            standings, rows=[replace(row, group=groups.get(row.entry)) for row in standings.rows]
        )
        self._last_grouped = standings, grouped
        return grouped

    def settle(self) -> Standings:
        """The standings with every tie worked out, however long that takes."""
        return self._grouped(self._ordered(self.event.rules.closed()), work=True)

    def standings(self) -> Standings:
        """The standings now. Ties that take more than a moment are left pending."""
        ordered = self._ordered(self.event.rules.closed())
        if (standings := self._grouped(ordered, work=False)).ties_pending:
            self._settled.clear()
            self._wanted.set()
            self._settled.wait(0.04)
            standings = self._grouped(ordered, work=False)
        return standings

    def start(self) -> None:
        # A thread each, so that a run of new leaders cannot leave the final scores undone at the close.
        for job, wake in [(self._work_out_ties, self._wanted), (self._score_finals, threading.Event())]:
            threading.Thread(target=_repeat, args=[job, wake], daemon=True).start()

    def _work_out_ties(self) -> None:
        self.settle()
        self._settled.set()

    def _score_finals(self) -> None:
        """Ahead of the close, so that the final board comes at once."""
        for row in self._ordered(self.event.rules.closed()).rows:
            for part in ("private", "whole"):
                self._metrics(row.team.final_entry or row.entry, part)

    def suspects(self) -> set[int]:
        """Entries with under half the reference model's public error, and clearly so."""
        event = self.event
        query = "SELECT entries.id FROM entries JOIN teams ON teams.id = team WHERE baseline AND name = ?"
        if (reference := event.db.one(query, REFERENCE)) is None:
            return set()
        loss = next(name for name in event.spec.built_in_metrics if event.spec.direction(name) < 0)
        bar = self._public(reference[0])[loss]
        query = """SELECT entry FROM contents
            WHERE json_extract(public_metrics, ?) < ? AND json_extract(public_metrics, ?) < ?"""
        return {
            row[0]
            for row in event.db.all(query, f"$.{loss}.value", bar.value / 2, f"$.{loss}.high", bar.value)
        }

    def to_dict(self) -> dict[str, Any]:
        """What GET /api/leaderboard answers."""
        standings, spec, rules = self.standings(), self.event.spec, self.event.rules

        def described(row: Row) -> dict[str, Any]:
            result = {
                "rank": row.rank,
                "team": row.team.name,
                "baseline": row.team.baseline,
                "group": row.group,
            }
            when = rules.local(row.received).isoformat(timespec="seconds")
            always = result | {"entries": row.entries, "received": when, "metrics": plain_scores(row.metrics)}
            if not standings.closed:
                return always
            return always | {
                "public_rank": row.public_rank,
                "public": plain_scores(row.public),
                "whole": plain_scores(row.whole),
            }

        return {
            "challenge": spec.name,
            "data": spec.data,
            "metric": spec.metric,
            "deadline": rules.deadline,
            "closed": standings.closed,
            "ties_pending": standings.ties_pending,
            "rows": [described(row) for row in standings.rows],
        }


def _repeat(job: Callable[[], None], wake: threading.Event) -> None:
    while True:
        try:
            job()
        except sqlite3.Error as error:
            logging.getLogger(__name__).error("The board cannot read the database: %s", error)
        wake.wait(2)
        wake.clear()
