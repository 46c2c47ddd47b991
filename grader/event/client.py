"""Sends predictions to a hosted event."""

import re
from pathlib import Path
from typing import Any

import requests

from grader.errors import Refusal, abbreviate
from grader.event.receipt import Receipt
from grader.reading.tables import parse_table
from grader.scoring.answers import AskedRows
from grader.scoring.spec import Spec
from grader.scoring.submission import as_csv, read_submission


def _ask(method: str, url: str, **options: Any) -> requests.Response:
    try:
        response = requests.request(method, url, timeout=(5, 60), allow_redirects=False, **options)
    except requests.RequestException as error:
        raise Refusal(
            f"No answer from {abbreviate(url, 200)} ({type(error).__name__}). "
            "Check the address and the network.\n"
            "Sending again is safe: the same predictions are never counted twice."
        ) from error
    if response.status_code >= 300:
        try:
            message = "\n".join(abbreviate(line, 600) for line in response.json()["error"].splitlines())
        except (ValueError, LookupError, TypeError, AttributeError):
            message = (
                f"{abbreviate(url, 200)} answered {response.status_code}. Is that the leaderboard's address?"
            )
        raise Refusal(message)
    return response


def submit(predictions: Any, server: str, token: str) -> Receipt:
    """Check a file, DataFrame, Series or array here, upload it, and return the receipt with its scores."""
    server = (server if "://" in server else f"http://{server}").rstrip("/")
    if not re.fullmatch(r"\w+", token.strip(), re.ASCII):
        raise Refusal("A token has only letters and digits. Copy your team's again.")
    try:
        challenge = _ask("GET", f"{server}/api/challenge").json()
        spec, ids = Spec(**challenge["spec"]), challenge["test_ids"]
    except (requests.JSONDecodeError, LookupError, TypeError) as error:
        raise Refusal(
            f"{server} is not a Glitchlab leaderboard of this release. Check the address."
        ) from error

    def training_ids() -> set[str]:
        return set(
            parse_table(_ask("GET", f"{server}/files/train.csv").content, "train.csv", [spec.id]).require(
                spec.id
            )
        )

    asked = AskedRows(spec, ids, training_ids=training_ids)
    # Only the needed columns travel, so extra ones never count against the server's size limit.
    text = as_csv(read_submission(predictions, asked), asked)
    name = Path(predictions).name if isinstance(predictions, str | Path) else "notebook.csv"

    def bearer(request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = (
            f"Bearer {token.strip()}"  # as `auth`, or a .netrc would replace it
        )
        return request

    response = _ask("POST", f"{server}/api/submissions", auth=bearer, files={"file": (name, text)})
    return Receipt(spec, response.json())
