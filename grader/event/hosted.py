"""A hosted event as a challenge: its files are kept on this machine, and its entries go to the server."""

import hashlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn

import requests

from grader.errors import Refusal, abbreviate
from grader.event.client import Connection, Unreachable
from grader.event.public_files import DEFINITION
from grader.event.receipt import Receipt
from grader.scoring.folder import Challenge


class HostedChallenge(Challenge):
    """An event as a task, without its answers. `open_challenge(address, token=...)` makes one.

    Opening it fetches whatever has changed. With no network it opens the last whole download.

    Parameters
    ----------
    server : str
        The event's address, such as `https://example.org/course`.
    token : str or None
        The team's token, which is kept only in memory. Without one it can download, but not submit.
    cache : Path
        The folder where the files of all events are kept.

    Examples
    --------
    With the `address` of an event of `glitches-sim`, and the team's `token`:

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from challenge import open_challenge
    >>> task = open_challenge(address, token=token)
    >>> columns = ["peakFreq", "snr", "duration"]
    >>> tree = DecisionTreeClassifier().fit(task.train[columns], task.train["label"])
    >>> by_tree = task.submit(tree.predict(task.test[columns]))
    >>> always_blip = task.submit(["Blip"] * len(task.test))
    >>> by_tree.score.low > always_blip.score.high
    True
    >>> task.receipt().score == by_tree.score  # the best entry counts, and not the last
    True
    """

    def __init__(self, server: str, token: str | None, cache: Path) -> None:
        self._connection = connection = Connection(server, token)
        folder = cache / hashlib.sha256(connection.server.encode()).hexdigest()[:16]
        try:
            if connection.has_token:
                connection.json("api/submissions")  # a wrong token shows now, and not after the training
            _download(connection, folder)
        except Unreachable:
            if not (folder / "versions.json").is_file():
                raise
            print(f"{connection.server} does not answer. Using the files from last time.", file=sys.stderr)
        super().__init__(folder)

    @property
    def key(self) -> NoReturn:
        raise Refusal(
            "The answers stay on the server. Send an entry with task.submit(predictions), or cross-validate "
            "with task.grade_folds() or `glitchlab run MODEL --cv`."
        )

    def _as_team(self) -> Connection:
        if not self._connection.has_token:
            raise Refusal("This needs your team's token: open_challenge(address, token=...).")
        return self._connection

    def submit(self, predictions: Any, practice: bool = False) -> Receipt:
        """Check an entry here, and send it. One that is refused, or was sent before, uses none of the quota.

        Parameters
        ----------
        predictions : path, DataFrame, Series or array
            For all the test rows, in any form that `grader.Challenge.grade` takes.
        practice : bool
            After the close, send it as an unranked entry.

        Returns
        -------
        Receipt
        """
        return self._as_team().submit(predictions, self.asked, practice)

    def receipt(self, code: str | None = None) -> Receipt:
        """Fetch an entry's receipt again. After the close it has the private scores too.

        Parameters
        ----------
        code : str, optional
            As the receipt's heading gives it. By default that of the final entry: the one that the team
            picked, or else its best on the public rows.

        Returns
        -------
        Receipt
        """
        if code is None:
            finals = [entry["receipt"] for entry in self._as_team().json("api/submissions") if entry["final"]]
            if not finals:
                raise Refusal("Your team has no entry on the board.")
            code = finals[0]
        return Receipt(self.spec, self._as_team().json(f"api/submissions/{code}"))


def _download(connection: Connection, folder: Path) -> None:
    """Bring `folder/public` up to date. Nothing there changes until all that is new has arrived."""
    public = folder.resolve() / "public"
    record = folder / "versions.json"
    versions = connection.json("api/files")
    if not isinstance(versions, dict) or not all(
        (public / name).resolve().is_relative_to(public) for name in versions
    ):
        raise Refusal(f"{abbreviate(connection.server, 200)} lists files that are not a challenge's.")
    held = json.loads(record.read_bytes()) if record.is_file() else {}
    wanted = [
        name
        for name, version in versions.items()
        if held.get(name) != version or not (public / name).is_file()
    ]
    wanted.append(DEFINITION)
    public.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        drafts = {name: Path(scratch, str(number)) for number, name in enumerate(wanted)}
        for name, draft in drafts.items():
            with connection.ask(f"files/{name}", stream=True) as response, draft.open("wb") as file:
                try:
                    file.writelines(response.iter_content(1 << 20))
                except requests.RequestException as error:
                    raise connection.no_answer(type(error).__name__) from error
        for name in held.keys() - versions.keys():
            (public / name).unlink(missing_ok=True)
        for name, draft in drafts.items():
            (public / name).parent.mkdir(parents=True, exist_ok=True)
            draft.replace(public / name)
        draft = Path(scratch, record.name)
        draft.write_text(json.dumps(versions), encoding="utf-8")
        draft.replace(record)
