"""Teams, their tokens, and the roster that they come from."""

import hashlib
import json
import re
import secrets
import unicodedata
from dataclasses import dataclass

from grader.errors import Refusal, abbreviate, listing
from grader.event.database import Database
from grader.reading.tables import Table, match_key

ROSTER_COLUMNS = ["team", "members"]
MAX_NAME = 60
MAX_TEAMS = 2000

Roster = dict[str, list[str]]


@dataclass(frozen=True)
class Team:
    id: int
    name: str
    members: list[str]
    baseline: bool
    final_entry: int | None


def clean_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    # Control characters, and those that reverse the text after them.
    if not 0 < len(name) <= MAX_NAME or re.search("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", name):
        raise Refusal(
            f'"{abbreviate(name)}" cannot be a team name. Use 1 to {MAX_NAME} printable characters.'
        )
    return name


def split_members(cells: list[str]) -> list[list[str]]:
    """Commas separate people only in a column that has no semicolon or line break to do it."""
    separator = "[;\r\n]" if any(re.search("[;\r\n]", cell) for cell in cells) else ","
    return [[" ".join(name.split()) for name in re.split(separator, cell) if name.strip()] for cell in cells]


def _people(table: Table) -> list[list[list[str]]]:
    """For each column that names people, the people in each row."""

    def titled(pattern: str) -> list[list[str]]:
        pairs = zip(table.header, table.texts(), strict=True)
        return [cells for title, cells in pairs if re.fullmatch(pattern, match_key(title))]

    if lists := titled("(team|group)?(members|students|participants)|names"):
        return [split_members(cells) for cells in lists]
    parts = titled("(first|given|fore)name") + titled("(last|family|sur)name")
    joined = [[" ".join(words).strip() for words in zip(*parts, strict=True)]] if len(parts) == 2 else []
    singles = titled(r"(team)?(member|student|participant)(name)?\d*") or joined or titled("(full)?name")
    return [[[cell] * bool(cell) for cell in cells] for cells in singles]


def read_roster(table: Table) -> Roster:
    """One row per team or one per student. Rows whose team differs only in case are one team."""
    names = table.require("team")
    people = _people(table)
    if nameless := [row for row, name in zip(table.rows, names, strict=True) if not name]:
        raise Refusal(
            f"{table.name}: no team in row {listing(nameless)}. Name it in every row, and unmerge cells."
        )
    spellings: dict[str, str] = {}
    roster: Roster = {}
    for name, *groups in zip(map(clean_name, names), *people, strict=True):
        members = roster.setdefault(spellings.setdefault(name.casefold(), name), [])
        members += [member for group in groups for member in group]
    if not 0 < len(roster) <= MAX_TEAMS:
        raise Refusal(f"{table.name} lists {len(roster):,} teams. Give 1 to {MAX_TEAMS:,}.")
    return roster


def token_hash(token: str) -> str:
    """A token is 128 random bits, so a fast hash is enough."""
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()


def _new_token() -> str:
    return "gl" + secrets.token_hex(16)  # starts with letters, so no shell or spreadsheet reinterprets it


class Teams:
    """Only hashes of tokens are stored, so a token is seen once, when it is made."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def _where(self, condition: str, *values: object) -> list[Team]:
        return [
            Team(
                row["id"], row["name"], json.loads(row["members"]), bool(row["baseline"]), row["final_entry"]
            )
            for row in self._db.all(f"SELECT * FROM teams WHERE {condition} ORDER BY id", *values)
        ]

    def all(self) -> list[Team]:
        """Baselines too."""
        return self._where("1")

    def with_token_hash(self, hashed: str | None) -> Team | None:
        return next(iter(self._where("token_hash = ?", hashed)), None)

    def register(self, roster: Roster, reset_members: bool = False) -> dict[str, str]:
        """Returns the tokens of the new teams. A known team keeps its token, and gains the members listed."""
        tokens = {}
        with self._db.transaction():
            for name, members in roster.items():
                name = clean_name(name)
                if not (known := self._where("name_key = ? AND NOT baseline", name.casefold())):
                    self._db.all(
                        "INSERT INTO teams (name, name_key, baseline) VALUES (?, ?, 0)", name, name.casefold()
                    )
                    tokens[name] = self.replace_token(name)
                kept = known[0].members if known and not reset_members else []
                update = "UPDATE teams SET members = ? WHERE name_key = ? AND NOT baseline"
                self._db.all(update, json.dumps(list(dict.fromkeys(kept + members))), name.casefold())
        return tokens

    def replace_token(self, name: str) -> str:
        """The old token, and every browser signed in with it, stops working."""
        token = _new_token()
        update = "UPDATE teams SET token_hash = ? WHERE name_key = ? AND NOT baseline RETURNING id"
        if not self._db.all(update, token_hash(token), clean_name(name).casefold()):
            raise Refusal(f"There is no team called {abbreviate(name)}.")
        return token

    def replace_organiser_token(self) -> str:
        token = _new_token()
        self._db.set("organiser", token_hash(token))
        return token

    def is_organiser(self, hashed: str | None) -> bool:
        return hashed is not None and hashed == self._db.setting("organiser")

    def baseline(self, name: str) -> Team:
        """A row of the board that has no token."""
        self._db.all("INSERT OR IGNORE INTO teams (name, name_key, baseline) VALUES (?, ?, 1)", name, name)
        return self._where("name_key = ? AND baseline", name)[0]
