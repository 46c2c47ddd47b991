"""An assignment's folder: student/ is handed out, and private/ holds the key that hand-ins are marked by."""

import json
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from grader.errors import Refusal, listing
from grader.exercises.key import Key
from grader.handins.notebook_file import Notebook

FORMAT = 1
KEY = "private/key.json"
HIDDEN_FILES = "private/files"


@dataclass(frozen=True)
class Assignment:
    folder: Path
    title: str
    data: str
    """Which of the kit's data the solutions were proved on."""
    keys: list[Key]

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / KEY).is_file():
            raise Refusal(f"{folder} has no {KEY}. Give the folder that `glitchlab assign --out` made.")
        try:
            stored = json.loads((folder / KEY).read_bytes())
            if stored["format"] > FORMAT:
                raise Refusal(f"{folder} was made by a later release of Glitchlab. Upgrade, and try again.")
            keys = [Key.from_dict(each) for each in stored["lessons"]]
            return cls(folder.resolve(), stored["title"], stored["data"], keys)
        except (json.JSONDecodeError, UnicodeError, LookupError, TypeError) as error:
            raise Refusal(f"{folder / KEY} is damaged. Make it again with `glitchlab assign`.") from error

    def write(self) -> None:
        lessons = [key.to_dict() for key in self.keys]
        stored = {"format": FORMAT, "title": self.title, "data": self.data, "lessons": lessons}
        (self.folder / KEY).parent.mkdir(exist_ok=True)
        (self.folder / KEY).write_text(json.dumps(stored, indent=1), encoding="utf-8")

    @property
    def points(self) -> float:
        return sum(key.points for key in self.keys)

    def files(self) -> dict[str, Path]:
        """The lecturer's files that a notebook finds beside it during marking."""
        notebooks = {f"{key.lesson}.ipynb" for key in self.keys}
        return {
            path.relative_to(part).as_posix(): path
            for part in [self.folder / "student", self.folder / HIDDEN_FILES]
            for path in part.rglob("*")
            if path.is_file() and path.name not in notebooks
        }

    def key_for(self, notebook: Notebook, name: str) -> Key:
        """By the notebook's metadata, or else by its name, or else by its code."""
        for lesson in [notebook.lesson, PurePosixPath(name).stem]:
            for key in self.keys:
                if key.lesson == lesson:
                    return key
        ids = {cell.id for cell in notebook.cells}

        def likeness(key: Key) -> int:
            return notebook.overlap(key) + sum(item.name == item.cell in ids for item in key.items)

        key = max(self.keys, key=likeness)
        is_only_choice = len(self.keys) == 1 and any(
            answer in notebook.code for item in key.items for answer in item.answers
        )
        if notebook.lesson or not (likeness(key) or is_only_choice):
            lessons = listing((key.lesson for key in self.keys), 9)
            raise Refusal(f"{name} is not one of this assignment's notebooks: {lessons}.")
        return key
