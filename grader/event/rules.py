"""The [rules] of challenge.toml: the start, the deadline and the quotas."""

import math
import os
import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

from grader.errors import Refusal, abbreviate
from grader.scoring.spec import Spec

Phase = Literal["waiting", "open", "closed"]

_YEAR = 365 * 86_400
_EXAMPLE = 'Write it with a named time zone, like "2027-02-10 17:30 Europe/Lisbon" or "2027-02-10 17:30 UTC".'


def parse_time(text: object, what: str = "deadline") -> datetime:
    """A local time and an IANA zone. Abbreviations and offsets are refused: they forget summer time."""
    when, _, name = str(text).strip().rpartition(" ")
    when = re.sub(r"(?<=[ T])(?=\d:)", "0", " ".join(when.split()))  # 9:00 is 09:00
    try:
        local = datetime.fromisoformat(when)
        zone = ZoneInfo(name)
        if local.tzinfo or ":" not in when or not (name == "UTC" or "/" in name):
            raise ValueError
    except (ValueError, KeyError, OSError) as error:
        raise Refusal(
            f'The {what} "{abbreviate(text)}" is not a date, a time and a zone.\n{_EXAMPLE}'
        ) from error
    moment = local.replace(tzinfo=zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise Refusal(
            f"The clocks change at {abbreviate(text)}, so it comes twice or never. Choose another hour."
        )
    return moment


def time_until(moment: datetime, now: float) -> str:
    """Such as "3 h 5 min", "12 days" or "45.1 years"."""
    minutes = math.ceil((moment.timestamp() - now) / 60)
    days = minutes // (24 * 60)
    if days >= 365:
        return f"{days / 365.25:.1f} years"
    if days >= 2:
        return f"{days} days"
    return f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min"


@dataclass(frozen=True)
class Rules:
    deadline: str | None = None
    start: str | None = None
    """Until then nobody gets the data, and no entry is taken."""
    daily_quota: int = 20
    total_quota: int | None = None
    public_share: float = 0.5
    """Of the test rows. Read once, when the event's database is made."""
    public_answers: bool = False
    """Whether anyone can look up or rebuild the test targets."""

    def __post_init__(self) -> None:
        opens = self.opens
        closes = self.closes
        if opens and closes and opens >= closes:
            raise Refusal(f"The start {self.start} is not before the deadline {self.deadline}.")
        for name, quota in [("daily_quota", self.daily_quota), ("total_quota", self.total_quota)]:
            if quota is not None and not (isinstance(quota, int) and quota > 0):
                raise Refusal(f"{name} is {quota!r}. Give a whole number, 1 or more.")
        if not (isinstance(self.public_share, float) and 0 < self.public_share < 1):
            raise Refusal(f"public_share is {self.public_share!r}. Give a number between 0 and 1.")

    @classmethod
    def read(cls, folder: Path) -> "Rules":
        path = folder / "challenge.toml"
        return cls.from_keys(Spec.read(path).rules, path)

    @classmethod
    def from_keys(cls, keys: dict[str, Any], path: Path) -> "Rules":
        try:
            return cls(**keys)
        except (TypeError, Refusal) as error:
            raise Refusal(f"{path}, [rules]: {str(error).removeprefix('Rules.__init__() ')}") from error

    @cached_property
    def opens(self) -> datetime | None:
        return None if self.start is None else parse_time(self.start, "start")

    @cached_property
    def closes(self) -> datetime | None:
        return None if self.deadline is None else parse_time(self.deadline)

    @property
    def zone(self) -> tzinfo:
        named = self.closes or self.opens
        return (named and named.tzinfo) or UTC

    def closed(self, now: float | None = None) -> bool:
        return self.closes is not None and (now or time.time()) >= self.closes.timestamp()

    def phase(self, now: float | None = None) -> Phase:
        if self.opens and (now or time.time()) < self.opens.timestamp():
            return "waiting"
        return "closed" if self.closed(now) else "open"

    def doubt(self, now: float) -> str:
        """A question for the organiser about each time that is a year or more away, as a mistyped year is."""
        times = [("start", self.start, self.opens), ("deadline", self.deadline, self.closes)]
        return "\n".join(
            f"The {what}, {written}, is {time_until(moment, now)} from now. Is the year right? "
            "If not, correct it on the Organiser page or in challenge.toml."
            for what, written, moment in times
            if moment and moment.timestamp() - now >= _YEAR
        )

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self.zone)

    def day_start(self, now: float) -> float:
        """A quota's day runs from midnight in the deadline's zone."""
        return self.local(now).replace(hour=0, minute=0, second=0, microsecond=0).timestamp()


def update_rules(folder: Path, **changes: Any) -> None:
    """Change keys in challenge.toml in one step, keeping the organiser's comments. None removes a key."""
    import tomlkit

    path = folder / "challenge.toml"
    draft = folder / ".challenge.toml.draft"
    Spec.read(path)  # names the line of a syntax error
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    rules = document.setdefault("rules", {})
    for key, value in changes.items():
        if value is None:
            rules.pop(key, None)
        else:
            rules[key] = value
    Rules.from_keys(document.unwrap()["rules"], path)
    with draft.open("w", encoding="utf-8") as file:
        file.write(tomlkit.dumps(document))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
