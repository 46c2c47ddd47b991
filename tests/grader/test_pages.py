"""Reports and rankings as a browser lays them out: on paper, on a laptop and on a phone."""

import base64
import subprocess

import matplotlib.image
import numpy as np
import pytest
from bs4 import BeautifulSoup
from selenium.webdriver.common.print_page_options import PrintOptions

from challenge import open_challenge
from grader import compare
from grader.display.blocks import Displayable, Heading, HeatMap, amount
from grader.handins.marks import Mark, Marks
from tests.helpers import needs_program

LONG = "AnaMariaDaSilva_1234567_assignsubmission_file_" + "predictions_final_v2_" * 4 + "really.csv"


@pytest.fixture(scope="module")
def task():
    return open_challenge("glitches-sim")


def guesses(task, right):
    """The true classes, with all but a share of them shuffled."""
    truth = np.array(task.key.targets())
    generator = np.random.default_rng(0)
    return np.where(generator.random(len(truth)) < right, truth, generator.permutation(truth))


def show(browser, result, folder, width=1280):
    result.to_html(folder / "page.html")
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get((folder / "page.html").as_uri())


def print_on_a4(browser, folder):
    """With the browser's default of no backgrounds. Returns the lines that are on the paper, as words."""
    options = PrintOptions()
    options.set_page_size(PrintOptions.A4)
    options.margin_left = options.margin_right = 2
    options.shrink_to_fit = False
    (folder / "page.pdf").write_bytes(base64.b64decode(browser.print_page(options)))
    text = subprocess.check_output(["pdftotext", "-raw", folder / "page.pdf", "-"], encoding="utf-8")
    return [line.split() for line in text.splitlines()]


def test_a_printed_report_is_whole(browser, task, tmp_path):
    needs_program("pdftotext", "pdftoppm")
    report = task.grade(guesses(task, right=1))
    show(browser, report, tmp_path)
    lines = print_on_a4(browser, tmp_path)
    for name, count in report.confusion.sum(axis=1).items():
        assert [name, "100", str(count)] in lines
        assert [name, str(count), str(count)] in lines  # this and the next are folded on a screen
        assert [name, "1.000", "1.000", "1.000", str(count)] in lines

    subprocess.run(["pdftoppm", "-png", "-r", "50", tmp_path / "page.pdf", tmp_path / "sheet"], check=True)
    pixels = np.concatenate([matplotlib.image.imread(path) for path in tmp_path.glob("sheet*.png")])
    is_blue = np.abs(255 * pixels[..., :3] - [0, 94, 162]).max(axis=-1) < 5
    assert is_blue.sum() > 2 * 22 * 20


@pytest.mark.parametrize(
    ("classes", "name", "count"), [(22, "class", 1_234_567), (60, "class", 9), (8, "WAVE_" * 12, 9)]
)
def test_a_wide_matrix_shrinks_to_the_paper(browser, tmp_path, classes, name, count):
    needs_program("pdftotext")
    labels = [f"{name}{number}" for number in range(classes)]

    class Page(Displayable):
        def blocks(self):
            return [Heading("Wide"), HeatMap(labels, (count * np.eye(classes, dtype=int)).tolist(), False)]

    show(browser, Page(), tmp_path)
    lines = print_on_a4(browser, tmp_path)
    assert all([label, f"{count:,}", f"{count:,}"] in lines for label in labels)


@pytest.mark.parametrize("width", [360, 700, 1280])
def test_scores_and_verdicts_are_on_the_screen_beside_a_long_name(browser, task, tmp_path, width):
    ranking = task.rank(
        {LONG: guesses(task, 0.9), f"2{LONG}": guesses(task, 0.5), "b.csv": guesses(task, 0.89)}
    )
    for result in [ranking, compare(*ranking.reports[:2]), ranking.reports[0]]:
        show(browser, result, tmp_path, width)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        hidden = """return [...document.querySelectorAll(".gl-grid")].map(
            grid => grid.parentNode.scrollWidth - grid.parentNode.clientWidth)"""
        assert set(browser.execute_script(hidden)) == {0}


def test_a_long_name_leaves_room_for_the_scores_in_a_terminal(task):
    lines = str(task.rank({LONG: guesses(task, 0.9), "b.csv": guesses(task, 0.5)})).splitlines()
    (verdicts,) = [line for line in lines if line.startswith("b.csv")]
    (scores,) = [line for line in lines if line.startswith("2. b.csv")]
    assert "worse" in verdicts and max(len(scores), len(verdicts)) <= 125


def test_backticks_mark_code_and_the_rest_stays_text():
    mark = Mark("gini", "wrong", "O`Neil and O`Hara: is `a<b` true? <b>", 0, 1)
    page = BeautifulSoup(Marks("x.ipynb", "lesson", "", [mark])._repr_html_(), "html.parser")
    assert [code.text for code in page("code")] == ["a<b"]
    assert page.li.text == "gini: O`Neil and O`Hara: is a<b true? <b>"


def test_a_sum_of_weights_is_short_in_any_unit():
    sums = [1234, 1234.4, 12.34, 1.234e-21, 1.234e42]
    assert [amount(each) for each in sums] == ["1,234", "1,234", "12.3", "1.23e-21", "1.23e+42"]
