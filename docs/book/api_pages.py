"""The API reference: a page for each package, made from the docstrings of its public names."""

import inspect
import pkgutil
import textwrap
from importlib import import_module
from pathlib import Path

from api_names import PAGES
from sphinx.pycode import ModuleAnalyzer

from grader.errors import abbreviate

REFUSING = {"HostedChallenge": "grade, key, rank"}
"""Inherited members that only refuse, since an event's answers stay on its server."""


def write_pages(folder: Path) -> None:
    folder.mkdir()
    (folder / "threeml.rst").write_bytes(Path(__file__).with_name("threeml.rst").read_bytes())
    for page, (title, modules) in PAGES.items():
        sections = [_section(module, names) for module, names in modules.items()]
        (folder / f"{page}.rst").write_text("\n".join([_heading(title, "="), *sections]), encoding="utf-8")


def _heading(title: str, underline: str) -> str:
    return f"{title}\n{underline * len(title)}\n"


def _section(module_name: str, names: list[str] | None) -> str:
    """Functions, then classes, then constants. A whole module opens with its docstring."""
    module = import_module(module_name)
    opening = f".. {'currentmodule' if names else 'automodule'}:: {module_name}\n"
    functions, classes, constants = [], [], []
    for name in names or sorted(module.__all__):
        member = getattr(module, name)
        if inspect.isclass(member):
            options = (
                f":members:\n:inherited-members:\n:exclude-members: blocks, details, {REFUSING.get(name, '')}"
            )
            classes.append(f".. autoclass:: {name}\n{textwrap.indent(options, '   ')}\n")
        elif callable(member):
            functions.append(f".. autofunction:: {name}\n")
        else:
            docstring = textwrap.indent(constant_docstring(module_name, name).replace("|", r"\|"), "   ")
            constants.append(f".. data:: {name}\n   :value: {_brief(member)}\n\n{docstring}\n")
    return "\n".join([_heading(f"`{module_name}`", "-"), opening, *functions, *classes, *constants])


def _brief(constant: object) -> str:
    """Of a dict only the keys, and of an array its shape."""
    if isinstance(constant, dict):
        return abbreviate("{" + ", ".join(f"{key!r}: …" for key in constant) + "}", 300)
    if getattr(constant, "ndim", 0):
        return f"array of shape {constant.shape}"
    return abbreviate(repr(constant), 300)


def constant_docstring(module_name: str, name: str) -> str:
    """The text under a constant's assignment. Autodoc misses it where a package imports the constant."""
    constant = getattr(import_module(module_name), name)
    instrument = import_module(".".join(module_name.split(".")[:2]))
    for each in pkgutil.walk_packages(instrument.__path__, f"{instrument.__name__}."):
        lines = ModuleAnalyzer.for_module(each.name).find_attr_docs().get(("", name))
        if lines and getattr(import_module(each.name), name) is constant:
            return "\n".join(lines)
    raise LookupError(f"{module_name}.{name} is public, so it needs a docstring under its assignment.")
