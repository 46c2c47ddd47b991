"""Talks to a hosted event."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests

from grader.errors import Refusal, abbreviate
from grader.event.receipt import Receipt
from grader.reading.tables import parse_table
from grader.scoring.answers import AskedRows
from grader.scoring.spec import Spec
from grader.scoring.submission import as_csv, read_submission

_PROXY_CANNOT_REACH = (502, 504)


class Unreachable(Refusal):
    """The server did not answer: the network is down, or the server is."""


class Connection:
    """One event's address, and a team's token if there is one."""

    def __init__(self, server: str, token: str | None = None) -> None:
        address = (server if "://" in server else f"http://{server}").strip()
        self.server = address.rstrip("/")
        self._token = (token or "").strip()
        if self._token and not re.fullmatch(r"\w+", self._token, re.ASCII):
            raise Refusal("A token has only letters and digits. Copy your team's again.")

    @property
    def has_token(self) -> bool:
        return bool(self._token)

    def _bearer(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def ask(self, path: str, method: str = "GET", **options: Any) -> requests.Response:
        url = f"{self.server}/{quote(path)}"
        auth = self._bearer if path.startswith("api/submissions") else None  # as a header, a .netrc would win
        try:
            response = requests.request(
                method, url, timeout=(5, 60), allow_redirects=False, auth=auth, **options
            )
        except requests.RequestException as error:
            raise self.no_answer(type(error).__name__) from error
        if response.status_code < 300:
            return response
        if response.status_code in _PROXY_CANNOT_REACH:
            raise self.no_answer(f"its proxy says {response.status_code}")
        try:
            message = "\n".join(abbreviate(line, 600) for line in response.json()["error"].splitlines())
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._no_leaderboard(f"answered {response.status_code}") from None
        raise Refusal(message)

    def json(self, path: str, method: str = "GET", **options: Any) -> Any:
        try:
            return self.ask(path, method, **options).json()
        except requests.JSONDecodeError:
            raise self._no_leaderboard("answered with a page of another kind") from None

    def no_answer(self, cause: str) -> Unreachable:
        return Unreachable(
            f"No answer from {abbreviate(self.server, 200)} ({cause}). Check the address and the network.\n"
            "Sending again is safe: the same predictions are never counted twice."
        )

    def _no_leaderboard(self, what: str) -> Unreachable:
        # A wifi network's sign-in page looks just like this.
        return Unreachable(f"{abbreviate(self.server, 200)} {what}. Is that the leaderboard's address?")

    def asked_rows(self) -> AskedRows:
        challenge = self.json("api/challenge")
        try:
            spec = Spec(**challenge["spec"])
            ids = challenge["test_ids"]
        except (LookupError, TypeError) as error:
            raise Refusal(
                f"{self.server} is not a Glitchlab leaderboard of this release. Check the address."
            ) from error

        def training_ids() -> set[str]:
            return set(
                parse_table(self.ask("files/train.csv").content, "train.csv", [spec.id]).require(spec.id)
            )

        return AskedRows(spec, ids, training_ids=training_ids)

    def submit(self, predictions: Any, asked: AskedRows, practice: bool) -> Receipt:
        # Only the needed columns travel, so extra ones never count against the server's size limit.
        text = as_csv(read_submission(predictions, asked), asked)
        name = Path(predictions).name if isinstance(predictions, str | Path) else "notebook.csv"
        form = {"practice": "1"} if practice else {}
        return Receipt(
            asked.spec, self.json("api/submissions", "POST", files={"file": (name, text)}, data=form)
        )


def submit(predictions: Any, server: str, token: str, practice: bool = False) -> Receipt:
    """Check an entry here, and upload it to a hosted event. `open_challenge(...).submit` does the same.

    Parameters
    ----------
    predictions : path, DataFrame, Series or array
        In any form that `Challenge.grade` takes.
    server : str
        The event's address, such as `http://localhost:8000`.
    token : str
        The team's token.
    practice : bool
        After the close, send it as an unranked entry.

    Returns
    -------
    Receipt
        With the scores on the public rows. Jupyter displays it.

    Examples
    --------
    With the `address` of an event of `glitches-sim`, and the team's `token`:

    >>> from grader import submit
    >>> receipt = submit(["Blip"] * 2201, address, token)
    >>> receipt.score.value < 0.1
    True
    """
    connection = Connection(server, token)
    return connection.submit(predictions, connection.asked_rows(), practice)
