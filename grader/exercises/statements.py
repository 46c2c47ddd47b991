"""What marking needs to know of the statements in a cell: which they are, and which names they touch."""

import ast
import hashlib
import re
from collections.abc import Iterator

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_OWN_SCOPE = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_ALTERING_METHODS = {
    *["append", "extend", "insert", "pop", "remove", "clear", "update", "reverse", "sort", "fill", "resize"],
    *["fit", "partial_fit", "fit_transform", "fit_predict", "set_params"],
}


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


def read(node: ast.AST) -> set[str]:
    """The names whose values it takes from the notebook's own scope."""
    match node:
        case ast.Name(name, ast.Load()):
            return {name}
        case ast.AugAssign(ast.Name(name)):
            return {name} | read(node.value)
    return set[str]().union(*map(read, ast.iter_child_nodes(node))) - _own_variables(node)


def _own_variables(node: ast.AST) -> set[str]:
    """Those of a function, a loop or a comprehension."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            arguments = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
            assigned = {name for child in ast.iter_child_nodes(node) for name in bound(child)}
            return (arguments | assigned) - _declared_global(node)
        case ast.For():
            return set(bound(node.target))
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return {name for loop in node.generators for name in bound(loop.target)}
    return set()


def _declared_global(node: ast.AST) -> set[str]:
    return {name for each in ast.walk(node) if isinstance(each, ast.Global) for name in each.names}


def defines_function(statement: ast.stmt) -> bool:
    is_lambda = isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda)
    return is_lambda or isinstance(statement, _DEFINITIONS)


def alterations(statement: ast.stmt) -> Iterator[tuple[str, str | None]]:
    """Each name whose value it plainly alters in place, with the column if it only sets one."""
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(ast.Name(name), ast.Constant(str(column)), ast.Store()):
                yield name, column
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                yield from _whole(node)
            case ast.AugAssign(ast.Name(name)):
                yield name, None
            case ast.keyword("out", target):
                yield from _whole(target)
            case ast.Call(ast.Attribute(attr="shuffle"), [target]):
                yield from _whole(target)
            case ast.Call(ast.Attribute(owner, method), _, options):
                if method in _ALTERING_METHODS or any(option.arg == "inplace" for option in options):
                    yield from _whole(owner)


def altered(statement: ast.stmt) -> set[str]:
    """The notebook's names among those, and any that a function of it declares `global`."""
    return {name for name, _ in alterations(statement)} & read(statement) | _declared_global(statement)


def _whole(part: ast.expr) -> Iterator[tuple[str, None]]:
    """The name that a part such as `table.loc[3]` belongs to."""
    while isinstance(part, ast.Attribute | ast.Subscript):
        part = part.value
    if isinstance(part, ast.Name):
        yield part.id, None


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
