"""An event: the secret division of the test rows, and the entries that teams hand in."""

import hashlib
import json
import math
import secrets
import time
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from grader.errors import Refusal, abbreviate
from grader.event.database import Database
from grader.event.rules import Rules
from grader.event.teams import Team, Teams
from grader.reading.tables import MAX_BYTES, parse_table
from grader.scoring.folder import Challenge
from grader.scoring.ranking import merit
from grader.scoring.report import Report, read_scores, score_predictions
from grader.scoring.score import Score
from grader.scoring.submission import read_submission

Part = Literal["public", "private", "whole"]

DATABASE = Path("private", "event.sqlite")


class Closed(Refusal):
    """The deadline has passed."""


class OverQuota(Refusal):
    """A team must wait before it sends more."""


class Event:
    """Opens a challenge folder for hosting. Safe to share among threads.

    Only the server should `rescore` after the answers were corrected: one may be running on the old ones.
    """

    def __init__(self, folder: str | Path, rescore: bool = True) -> None:
        self.task = Challenge(folder)
        self.spec, self.key = self.task.spec, self.task.key
        self._rules, self._rules_stamp = Rules.read(self.task.folder), None
        row_bytes = 170 + 30 * len(self.spec.prediction.columns)
        self.upload_limit = min(MAX_BYTES, max(5, math.ceil(len(self.key.ids) * row_bytes / 1e6)) * 10**6)
        self.db = Database(self.task.folder / DATABASE)
        self.teams = Teams(self.db)
        with self.db.transaction():
            self.is_public = self._division()
            self._keep: dict[Part, np.ndarray] = {
                "public": self.is_public,
                "private": ~self.is_public,
                "whole": np.ones_like(self.is_public),
            }
            self.keys = {part: self.key.subset(keep) for part, keep in self._keep.items()}
            if rescore and self.needs_rescoring:
                self._rescore()

    @property
    def rules(self) -> Rules:
        """Follows edits of challenge.toml. While it is half-written or wrong, the last good ones hold."""
        with suppress(OSError, Refusal):
            status = (self.task.folder / "challenge.toml").stat()
            if (stamp := (status.st_mtime_ns, status.st_size, status.st_ino)) != self._rules_stamp:
                self._rules, self._rules_stamp = Rules.read(self.task.folder), stamp  # type: ignore[assignment]
        return self._rules

    def _division(self) -> np.ndarray:
        """Which test rows are public. Drawn once, in whole units, so that a neighbour gives no row away."""
        if self.db.setting("division") is None:
            unit = self.key.units.indivisible()
            if (units := int(unit.max()) + 1) < 2:
                raise Refusal(f"The test {self.key.units.name} are too few for a public and a private part.")
            count = min(max(round(self._rules.public_share * units), 1), units - 1)
            public = np.isin(unit, secrets.SystemRandom().sample(range(units), count))
            self.db.set("division", json.dumps(dict(zip(self.key.ids, public.tolist(), strict=True))))
            self.db.set("cookie_key", secrets.token_hex(32))
        division = json.loads(self.db.setting("division"))
        if division.keys() != self.key.positions.keys():
            raise Refusal(
                "private/solution.csv has other ids than when the event began. Put the old ids back."
            )
        return np.array([division[name] for name in self.key.ids])

    @cached_property
    def _answers(self) -> str:
        """A digest of all that a score depends on. What a challenge does not use adds nothing to it."""
        spec, key = self.spec, self.key
        digest = hashlib.sha256(
            json.dumps([spec.kind, spec.metric, spec.classes, spec.block or 1, key.ids]).encode()
        )
        digest.update(self._pack(key.truth))
        if spec.weight:
            digest.update(key.weights.astype("<f8").tobytes())
        if spec.group:
            digest.update(key.units.of_row.astype("<i8").tobytes())
        if spec.signal or spec.totals:
            digest.update(json.dumps([spec.signal, spec.totals]).encode())
        if key.metric_file:
            digest.update(key.metric_file.read_bytes())
        return digest.hexdigest()

    @property
    def needs_rescoring(self) -> bool:
        return self.db.setting("answers") not in (None, self._answers)

    def _rescore(self) -> None:
        for entry in self.db.all("SELECT id, file_name FROM entries"):
            predicted = self._read(self.upload(entry["id"]), entry["file_name"])
            self._store_scores(entry["id"], predicted, self._public_report(predicted))
        self.db.set("answers", self._answers)

    def _read(self, content: bytes, name: str) -> np.ndarray:
        table = parse_table(content, name, [self.spec.id, *self.spec.prediction.headings], self.upload_limit)
        return read_submission(table, self.key)

    def _pack(self, values: np.ndarray) -> bytes:
        return (values + 0).astype(self.spec.prediction.stored_as).tobytes()  # + 0 makes -0.0 into 0.0

    def _public_report(self, predicted: np.ndarray) -> Report:
        return score_predictions(self.keys["public"], predicted[self.is_public], "entry")

    def _store_scores(self, entry: int, predicted: np.ndarray, report: Report) -> None:
        packed, metrics = self._pack(predicted), json.dumps(report.to_dict()["metrics"])
        update = "UPDATE entries SET digest = ?, public_score = ? WHERE id = ?"
        self.db.all(update, hashlib.sha256(packed).hexdigest(), report.score.value, entry)
        update = "UPDATE contents SET public_metrics = ?, predictions = ? WHERE entry = ?"
        self.db.all(update, metrics, zlib.compress(packed, 1), entry)

    def predictions(self, entry: int, part: Part) -> np.ndarray:
        """In the order of `keys[part]`."""
        packed = zlib.decompress(self.db.one("SELECT predictions FROM contents WHERE entry = ?", entry)[0])
        values = np.frombuffer(packed, self.spec.prediction.stored_as).reshape(len(self.key.ids), -1)
        values = values.astype(np.promote_types(values.dtype, np.intp))[self._keep[part]]
        return values[:, 0] if values.shape[1] == 1 else values

    def public_scores(self, entry: int, stored: str | None = None) -> dict[str, Score]:
        """As on its receipt, with any metric that the kit has gained since. `stored` saves a query."""
        stored = stored or self.db.one("SELECT public_metrics FROM contents WHERE entry = ?", entry)[0]
        scores = read_scores(self.spec, json.loads(stored))
        if not scores.keys() >= self.spec.titles.keys():
            scores = self.report(entry, "public").metrics | scores
        return {name: scores[name] for name in self.spec.titles}

    def report(self, entry: int, part: Part) -> Report:
        """An entry's scores on one part. The caller keeps all but "public" hidden until the close."""
        return score_predictions(self.keys[part], self.predictions(entry, part), "entry")

    def upload(self, entry: int) -> bytes:
        """The file as it was sent."""
        return zlib.decompress(self.db.one("SELECT upload FROM contents WHERE entry = ?", entry)[0])

    def remaining(self, team: Team, now: float | None = None) -> int:
        """Entries that the team may still make today. A withdrawn entry has been used."""
        rules = self.rules
        query = "SELECT COUNT(*), TOTAL(received >= ?) FROM entries WHERE team = ?"
        total, today = self.db.one(query, rules.day_start(now or time.time()), team.id)
        left = rules.daily_quota - int(today)
        return max(0, left if rules.total_quota is None else min(left, rules.total_quota - total))

    def submit(self, team: Team, content: bytes, name: str) -> tuple[int, Report | None]:
        """Store an upload. Returns its entry and public report, or the first entry and None for a repeat."""
        now, name = time.time(), abbreviate(name)
        predicted = self._read(content, name)
        digest = hashlib.sha256(self._pack(predicted)).hexdigest()

        def earlier() -> int | None:
            if first := self.db.one("SELECT id FROM entries WHERE team = ? AND digest = ?", team.id, digest):
                return first["id"]
            if not team.baseline:
                self._refuse_if_closed(now)
                self._refuse_if_over_quota(team, now)
            return None

        if first := earlier():
            return first, None
        report, upload = self._public_report(predicted), zlib.compress(content, 1)
        with self.db.transaction():
            if first := earlier():  # again, now that no other upload can come in between
                return first, None
            insert = """INSERT INTO entries (receipt, team, received, file_name, digest)
                VALUES (?, ?, ?, ?, '') RETURNING id"""
            (entry,) = self.db.one(insert, "r" + secrets.token_hex(6), team.id, now, name)
            self.db.all("INSERT INTO contents VALUES (?, '', '', ?)", entry, upload)
            self._store_scores(entry, predicted, report)
            self.db.set("answers", self._answers)
        return entry, report

    def _refuse_if_closed(self, now: float | None = None) -> None:
        if self.rules.closed(now):
            raise Closed(f"The challenge closed at {self.rules.deadline}.")

    def _refuse_if_over_quota(self, team: Team, now: float) -> None:
        if not self.remaining(team, now):
            rules = self.rules
            total = f" and {rules.total_quota} in all" if rules.total_quota else ""
            raise OverQuota(
                f"{team.name} has used its quota of {rules.daily_quota} a day{total}. "
                f"A day starts at midnight, {rules.zone} time."
            )

    def entries(self, team: Team) -> list[Any]:
        """The team's rows of the table `entries`, with `public_metrics`, oldest first."""
        query = "SELECT entries.*, public_metrics FROM entries JOIN contents ON entry = id WHERE team = ?"
        return self.db.all(query + " ORDER BY received, id", team.id)

    def final_entry(self, team: Team, entries: list[Any]) -> Any:
        """Of a team's entries, oldest first: its pick, or else its best public one. None if it has none."""
        valid = [entry for entry in entries if not entry["withdrawn"]]
        picked = [entry for entry in valid if entry["id"] == team.final_entry]
        return max(picked or valid, key=lambda entry: merit(self.spec, entry["public_score"]), default=None)

    def pick_final(self, team: Team, receipt: str | None) -> None:
        """With no receipt, go back to the default."""
        self._refuse_if_closed()
        query = "SELECT id FROM entries WHERE team = ? AND receipt = ? AND NOT withdrawn"
        entry = self.db.one(query, team.id, receipt)
        if receipt and not entry:
            raise Refusal(f"{team.name} has no standing entry with the receipt {abbreviate(receipt)}.")
        self.db.all("UPDATE teams SET final_entry = ? WHERE id = ?", entry and entry["id"], team.id)

    def withdraw(self, receipt: str, withdrawn: bool = True) -> None:
        """Take an entry off the board, or put it back. Nothing is deleted."""
        if not self.db.all(
            "UPDATE entries SET withdrawn = ? WHERE receipt = ? RETURNING id", withdrawn, receipt
        ):
            raise Refusal(f"There is no entry with the receipt {abbreviate(receipt)}.")
