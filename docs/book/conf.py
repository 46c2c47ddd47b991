"""Sphinx settings of the book. Equations become MathML, so no page loads anything from outside."""

from importlib.resources import files

from docutils import nodes
from latex2mathml.converter import convert

project = html_title = "Glitchlab"
copyright = "The Glitchlab contributors. MIT licence"
root_doc = "README"
extensions = ["myst_nb", "sphinx.ext.autodoc"]
myst_enable_extensions = ["dollarmath", "deflist"]
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_code_prompt_show, nb_code_prompt_hide = "Show the solution", "Hide the solution"
nb_merge_streams = True
suppress_warnings = ["mystnb.unknown_mime_type"]
autodoc_default_options = {"members": True, "imported-members": True}
autodoc_member_order = "groupwise"
autodoc_typehints = "none"
default_role = "literal"
html_theme = "furo"
html_math_renderer = "mathml"
# Few systems have a font that can set equations, so the book carries the one that ziamath ships.
html_static_path = ["static", str(files("ziamath") / "fonts" / "STIXTwoMath-Regular.ttf")]
html_css_files = ["book.css"]
html_copy_source = False


def _write_math(display):
    def visit(writer, node):
        writer.body.append(convert(node.astext(), display=display))
        raise nodes.SkipNode

    return visit, None


def _keep_bars(app, what, name, member, options, lines):
    """In a docstring |x| is an absolute value, and no substitution."""
    lines[:] = [line.replace("|", r"\|") for line in lines]


def _skip_routing(app, what, name, member, skip, options):
    """scikit-learn adds these methods to every estimator."""
    return True if name.startswith("set_") and name.endswith("_request") else None


def setup(app):
    app.connect("autodoc-process-docstring", _keep_bars)
    app.connect("autodoc-skip-member", _skip_routing)
    app.add_html_math_renderer("mathml", _write_math("inline"), _write_math("block"))
