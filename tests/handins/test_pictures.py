"""The pictures of answers that are marked by hand, as a browser finds them on the feedback pages."""

import base64
import io
import json
import random
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from grader.handins import pictures
from tests.handins.samples import assign, needs_confinement, run, write

SOURCE = """\
# %%
import matplotlib.pyplot as plt

# %%
# BEGIN SOLUTION
n = 2
# END SOLUTION

# %%
assert n == 2
# BEGIN HIDDEN TESTS
plt.subplots(facecolor="blue")
# END HIDDEN TESTS

# %%
# points: 2, by hand
# BEGIN SOLUTION
plt.plot([1, 2])
# END SOLUTION

# %% [markdown]
# Explain ![the set-up](question.png). Points: 4
#
# BEGIN SOLUTION
# Because.
# END SOLUTION
"""
RED, GREEN = (255, 0, 0), (0, 255, 0)
PLOT = "fig, ax = plt.subplots(figsize=(2, 2), facecolor='red')"
SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"></svg>'


def picture(kind="PNG", size=(8, 8), mode="RGB"):
    file = io.BytesIO()
    Image.new(mode, size, GREEN if mode == "RGB" else 0).save(file, kind, lossless=True)
    return file.getvalue()


def encoded(content):
    return base64.b64encode(content).decode()


def code(source, *saved):
    return 3, {"source": source, "outputs": [{"output_type": "display_data", "data": each} for each in saved]}


def text(source, **attachments):
    return 4, {"source": source, "attachments": attachments}


PNG = {"image/png": encoded(picture())}
DRAWN, SAVED, NOT_RASTER = (
    "Drawn during marking",
    "by the student, and not redrawn",
    "Left out: it is not a PNG",
)

# name: (the answer, the colour of each picture's corner, words on the page)
CASES = {
    "plot": (code(PLOT), [RED], DRAWN),
    "shown": (code(f"{PLOT}\nplt.show()\nplt.subplots(facecolor='lime')"), [RED, GREEN], DRAWN),
    "ends in it": (code(f"{PLOT}\nfig"), [RED], DRAWN),
    "displayed": (code(f"{PLOT}\nplt.close()\ndisplay(fig)"), [RED], DRAWN),
    "stale": (code(PLOT, PNG), [RED], DRAWN),
    "saved": (code("pass", PNG), [GREEN], SAVED),
    "fails": (code(f"{PLOT}\n1 / 0", PNG), [RED, GREEN], "which then failed"),
    "bad label": (code(f"{PLOT}\nax.set_title(r'$\\nope$')", PNG), [GREEN], "raised ValueError"),
    "hidden test": (code(f"{PLOT}\nn = 2"), [RED], DRAWN),
    "saved svg": (code("pass", {"image/svg+xml": SVG}), [], NOT_RASTER),
    "plotly": (code("pass", {"text/html": "<script>alert(1)</script>"}), [], NOT_RASTER),
    "damaged": (code("pass", {"image/png": [1]}, None), [], NOT_RASTER),
    "pasted": (text("![a](attachment:a%20b)", **{"a b": PNG}), [GREEN], "a b, pasted"),
    "in lines": (text("![a](attachment:a)", a={"image/png": list(PNG["image/png"])}), [GREEN], "pasted"),
    "colab": (text(f"![a](data:image/png;base64,{PNG['image/png']})"), [GREEN], "[Picture: a]"),
    "file": (text('<img src="./my scan.webp" onerror="alert(1)">'), [GREEN], "a file that came"),
    "classmate": (text("![a](../file/my%20scan.webp)"), [], "not found with the notebook"),
    "lost": (text("![a](attachment:a)"), [], "not found with the notebook"),
    "web": (text("![a](https://example.org/a.png)"), [], "it is on the web"),
    "disguised": (text("![a](attachment:a)", a={"image/png": encoded(SVG.encode())}), [], NOT_RASTER),
    "from word": (text('<div><![vml]><img src="clip.png"></div>'), [], "clip.png. Left out"),
    "svg": (text(SVG), [], NOT_RASTER),
    "odd name": (text("attachment:<script>", **{"<script>": PNG}), [GREEN], "<script>, pasted"),
    "many": (code("pass", *[PNG] * 30), [GREEN] * 12, "an answer may show 12 pictures"),
}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.corners, self.text, self.markup = [], "", set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.markup |= {tag, *dict(attributes)}
        if tag == "img":
            kind, content = dict(attributes)["src"].removeprefix("data:").split(";base64,")
            image = Image.open(io.BytesIO(base64.b64decode(content)))
            assert image.get_format_mimetype() == kind
            self.corners.append(image.convert("RGB").getpixel((0, 0)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def folder(tmp_path_factory, offline):
    folder = tmp_path_factory.mktemp("pictures")
    assignment = assign(folder, SOURCE)
    for name, ((place, answer), _, _) in CASES.items():
        notebook = json.loads((assignment / "student/w.ipynb").read_text())
        notebook["cells"][place] |= answer
        write(folder / "in" / name / "w.ipynb", json.dumps(notebook))
    (folder / "in/file/my scan.webp").write_bytes(picture("WEBP"))
    typed = write(folder / "typed.csv", "student,points,w.written_2\npasted,0,3\n")
    run("run", folder / "in", "--assignment", assignment, "--feedback", folder / "pages", "--by-hand", typed)
    return folder


@needs_confinement
@pytest.mark.parametrize("name", CASES)
def test_the_page_shows_the_picture_or_says_why_not(folder, name):
    _, corners, words = CASES[name]
    page = Page(folder / "pages" / f"{name}.html")
    assert page.corners == corners and words in page.text
    assert page.markup.isdisjoint({"script", "svg", "onload", "onerror"}) and "base64" not in page.text


@needs_confinement
def test_a_terminal_and_json_get_the_captions(folder):
    command = ["run", folder / "in/saved/w.ipynb", "--assignment", folder / "a"]
    caption = "Saved in the notebook by the student, and not redrawn."
    assert caption in run(*command)
    assert json.loads(run(*command, "--json"))["exercises"]["written"]["pictures"] == [caption]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_a_picture_is_kept_as_it_is(kind):
    shown = pictures.from_bytes("A", picture(kind))
    assert (shown.media_type, shown.content) == (f"image/{kind.lower()}", picture(kind))


def test_limits():
    assert "over 10 MB" in pictures.from_bytes("A", picture() + bytes(10**7)).caption
    assert "60 million pixels" in pictures.from_bytes("A", picture(size=(8000, 8000), mode="1")).caption
    assert NOT_RASTER in pictures.from_bytes("A", picture("TIFF")).caption
    large = pictures.from_bytes("A", picture() + bytes(9 * 10**6))
    assert [bool(each.content) for each in pictures.within_limits([large] * 5)] == [True, True, False]


@pytest.mark.filterwarnings("ignore")
def test_damaged_bytes_are_a_raster_or_left_out():
    generator = random.Random(0)
    outcomes = set()
    for _ in range(500):
        content = np.frombuffer(picture(generator.choice(["PNG", "JPEG", "GIF", "WEBP"])), np.uint8).copy()
        content[generator.randrange(len(content))] = generator.randrange(256)
        shown = pictures.from_bytes("A", content[: generator.randrange(2 * len(content))].tobytes())
        assert bool(shown.content) != ("Left out" in shown.caption)
        outcomes.add(shown.media_type)
    assert outcomes == {"", "image/png", "image/jpeg", "image/gif", "image/webp"}
