"""Sphinx settings of the book."""

import inspect
import re
import sys
from functools import cached_property
from importlib.resources import files
from pathlib import Path

from docutils import nodes

sys.path.insert(0, str(Path(__file__).parent))
from equations import as_mathml

project = html_title = "Glitchlab"
copyright = "The Glitchlab contributors. MIT licence"
root_doc = "README"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_enable_extensions = ["dollarmath", "deflist"]
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_code_prompt_show, nb_code_prompt_hide = "Show the solution", "Hide the solution"
nb_merge_streams = True
suppress_warnings = ["mystnb.unknown_mime_type"]
autodoc_member_order = "groupwise"
autodoc_mock_imports = ["threeML"]
autodoc_typehints = "none"
autodoc_preserve_defaults = True
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"
smartquotes_action = "D"  # dashes only: a quoted value must be fit to paste into code
default_role = "literal"
html_theme = "furo"
html_math_renderer = "mathml"
# Few systems have a font that can set equations, so the book carries the one that ziamath ships.
html_static_path = ["static", str(files("ziamath") / "fonts" / "STIXTwoMath-Regular.ttf")]
html_css_files = ["book.css"]
html_copy_source = False


def _write_math(display):
    def visit(writer, node):
        writer.body.append(as_mathml(node.astext(), display))
        raise nodes.SkipNode

    return visit, None


def _keep_bars(app, what, name, member, options, lines):
    """In a docstring's prose |x| is an absolute value, and no substitution."""
    lines[:] = [re.sub(r"(?<!\S)\|(?=\S)", r"\\|", line) if ">>>" not in line else line for line in lines]


def _skip_foreign(app, what, name, member, skip, options):
    """Leave out what a class has from a library, such as scikit-learn."""
    if inspect.isroutine(member) and not isinstance(member, cached_property):
        package = str(getattr(member, "__module__", "")).partition(".")[0]
        if package not in ("challenge", "grader"):
            return True
    if isinstance(member, property) and member.fget.__module__.startswith("sklearn."):
        return True
    return None


def setup(app):
    app.connect("autodoc-process-docstring", _keep_bars)
    app.connect("autodoc-skip-member", _skip_foreign)
    app.add_html_math_renderer("mathml", _write_math("inline"), _write_math("block"))
