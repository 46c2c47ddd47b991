"""A small book, of one made-up lesson, the glossary and the API reference, built as the real one is."""

import re
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import pytest
from bs4 import BeautifulSoup

from challenge.course import glossary
from grader.display.figure_text import describe

ROOT = Path(__file__).parents[2]
LESSON = r"""# %% [markdown]
# # Toy forests
#
# **Overfitting** is bad, and overfitting is common.
#
# $$N \ln x + \log_{10} y + \operatorname{median} z + \tanh(w)$$

# %%
import matplotlib.pyplot as plt
from ipywidgets import IntSlider

from challenge.classroom import live

plt.plot([1, 2], label="forest_1 [best]")
plt.gca().set(xlabel="trees", ylabel="error *rate*")
plt.legend()
plt.show()

# %%
@live(depth=IntSlider(6))
def show(depth):
    plt.gca().set(xlabel="time (s)", ylabel="strain", title=f"depth {depth}")
"""


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    pytest.importorskip("myst_nb")
    source, html = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("html")
    lesson = tmp_path_factory.mktemp("lesson") / "03_toy.py"
    lesson.write_text(LESSON, encoding="utf-8")
    terms = glossary.PAGE.read_text(encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "docs/book")
        patch.delenv("MPLBACKEND")
        build, lesson_pages, api_pages = map(import_module, ["build", "lesson_pages", "api_pages"])
        lesson_pages.write_page(lesson, lesson_pages.execute(lesson), glossary.entries(terms), source)
    del sys.modules["build"]  # a package on PyPI has that name too
    api_pages.write_pages(source / "api")
    (source / "glossary.md").write_text(build.glossary_page(terms), encoding="utf-8")
    (source / "README.md").write_text("# Book\n\n```{toctree}\n:glob:\n\n*\napi/*\n```\n", encoding="utf-8")
    assert build.run_sphinx(source, html) == 0

    def page(name):
        return BeautifulSoup((html / f"{name}.html").read_text(encoding="utf-8"), "html.parser").article

    return SimpleNamespace(html=html, page=page, api=api_pages.PAGES)


def test_every_figure_is_there_and_says_what_it_shows(book):
    pictures = book.page("03_toy")("img")
    assert [picture["alt"] for picture in pictures] == [
        "Plot of error *rate* against trees. Legend: forest_1 [best].",
        "Plot of strain against time (s). Titles: depth 6.",
    ]
    assert all(plt.imread(book.html / picture["src"]).std() > 0 for picture in pictures)
    assert "a slider redraws this figure" in book.page("03_toy").text
    assert "VBox" not in book.page("03_toy").text


def test_a_description_follows_shared_axes_and_reads_a_diagram():
    figure, (left, right) = plt.subplots(1, 2, sharey=True)
    left.set(xlabel="time", ylabel="frequency")
    right.set(xlabel="time", title="Blip")
    figure.colorbar(left.pcolormesh([[1, 2]]), label="$E$")
    right.pcolormesh([[1, 2]])
    assert describe(figure) == "Image of frequency against time. Titles: Blip. Colour: E."
    figure, ax = plt.subplots()
    ax.set_axis_off()
    ax.text(0, 0, "two\nlines.")
    assert describe(figure) == "Diagram: two lines."


def test_a_terms_first_use_leads_to_its_meaning(book):
    (link,) = book.page("03_toy").select("a[href^='glossary.html#']")
    term = book.page("glossary").find(id=link["href"].partition("#")[2])
    assert link.text == "Overfitting" and "accidents of the training rows" in term.find_next("dd").text


@pytest.mark.parametrize("query", ["03", "lesson+03"])
def test_a_lesson_is_found_by_its_number(book, browser, query):
    browser.get(f"{(book.html / 'search.html').as_uri()}?q={query}")
    assert browser.find_element("css selector", "ul.search a").text == "03 Toy forests"


def test_a_function_stands_apart_from_its_argument_but_not_from_a_bracket(book, browser):
    browser.get((book.html / "03_toy.html").as_uri())
    edges = """return [...document.querySelectorAll("math :is(mi, mn, mo)")].map(each => {
        const text = document.createRange();
        text.selectNodeContents(each);
        return [each.textContent, text.getBoundingClientRect().left, text.getBoundingClientRect().right];
    })"""
    boxes = {text: (left, right) for text, left, right in browser.execute_script(edges)}
    for before, after in [("N", "ln"), ("ln", "x"), ("10", "y"), ("median", "z")]:
        assert boxes[after][0] - boxes[before][1] > 2
    assert boxes["("][0] - boxes["tanh"][1] < 1


def test_the_reference_has_every_public_name_and_fit_and_nothing_foreign(book):
    for page, (_, modules) in book.api.items():
        listed = {entry["id"] for entry in book.page(f"api/{page}").select("dt.sig[id]")}
        public = {
            f"{module}.{name}": getattr(import_module(module), name)
            for module, names in modules.items()
            for name in names or import_module(module).__all__
        }
        assert set(public) <= listed
        assert {f"{name}.fit" for name, member in public.items() if hasattr(member, "fit")} <= listed
        for owner, _, name in (each.rpartition(".") for each in listed - set(public)):
            assert name not in ("get_params", "set_params", "set_fit_request", "add_note", "index", "count")
            assert owner in public


def test_the_reference_shows_parameters_examples_constants_and_cached_properties(book):
    page = book.page("api/glitches")
    model = page.find(id="challenge.glitches.reference.ReferenceModel").find_next("dd")
    assert "rarity" in [name.text for name in model.select(".field-list strong")]
    assert ">>> " in model.pre.text
    features = page.find(id="challenge.glitches.FEATURES")
    assert "peakFreq" in features.text and "numeric features" in features.find_next("dd").text
    assert book.page("api/grader").find(id="grader.Report.metrics")


def test_every_link_in_the_manual_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("data/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
                assert anchor in slugs, f"{page.name}: {path}#{anchor}"
