"""What marking needs to know of the statements in a cell: which they are, and which names they touch."""

import ast
import hashlib
import re
from collections.abc import Iterator

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_OWN_SCOPE = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def as_python(cell: str) -> str:
    """The cell with IPython's `%` and `!` lines as calls."""
    try:
        ast.parse(cell)
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager

        return str(TransformerManager().transform_cell(cell))
    return cell


def statements(cell: str) -> list[ast.stmt]:
    return ast.parse(as_python(cell)).body


def fingerprint(statement: ast.stmt) -> str:
    """The same whatever the layout and comments, and on every version of Python."""
    text = re.sub(r"""[\s'"()\\]""", "", ast.unparse(statement))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def mentioned(node: ast.AST) -> list[str]:
    return list(dict.fromkeys(each.id for each in ast.walk(node) if isinstance(each, ast.Name)))


def bound(node: ast.AST) -> Iterator[str]:
    """The names that it gives a value in the notebook's own scope."""
    if isinstance(node, _DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, _OWN_SCOPE):
        for child in ast.iter_child_nodes(node):
            yield from bound(child)


def changed(statement: ast.stmt) -> set[str]:
    """The names that it binds, and those that it may alter, as in `model.fit(...)` or `table["x"] = 0`."""
    parts = (each.value for each in ast.walk(statement) if isinstance(each, ast.Attribute | ast.Subscript))
    return {*bound(statement), *(each.id for each in parts if isinstance(each, ast.Name))}


def checked_exercise(node: ast.AST) -> tuple[str, str] | None:
    """`("exercises", "gini")` for the call `exercises.gini.check(...)`."""
    match node:
        case ast.Call(func=ast.Attribute(ast.Attribute(ast.Name(module), exercise), "check")):
            return module, exercise
    return None


def asserts(statement: ast.stmt) -> bool:
    """Whether running it asserts something, as `assert` and NumPy's `assert_allclose` do."""
    if isinstance(statement, _DEFINITIONS):
        return False
    calls = (ast.unparse(each.func) for each in ast.walk(statement) if isinstance(each, ast.Call))
    by_call = any(name.rpartition(".")[2].startswith("assert") for name in calls)
    return by_call or any(isinstance(each, ast.Assert) for each in ast.walk(statement))


def imports(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, and the dotted path of what it stands for."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                yield alias.asname or alias.name, package + alias.name
