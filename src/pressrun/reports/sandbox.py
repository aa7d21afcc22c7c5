"""The Jinja environment that templates run in: sandboxed, strict, and exact about decimals."""

from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from types import BuiltinMethodType
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, UndefinedError, nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.filters import do_float, do_round
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment, modifies_known_mutable

from pressrun.reports.data import encode_json
from pressrun.reports.filters import locale_filters
from pressrun.reports.user_text import markdown, rich_text


class PartialData(dict[str, Any]):
    """Data that lacks some lists, and can say why."""

    withheld: dict[str, str]


class _MissingKey(StrictUndefined):
    """A key that the data lacks and that a dict has a method for. It is undefined unless it is called."""

    __slots__ = ("_method",)

    def __init__(self, obj: dict[str, Any], name: str, method: Callable[..., Any]) -> None:
        super().__init__(obj=obj, name=name)
        self._method = method


class _ExactCode(CodeGenerator):
    def visit_Const(self, node: nodes.Const, frame: Frame) -> None:
        if isinstance(node.value, float):
            self.write(f"environment.decimal({repr(node.value)!r})")
        else:
            super().visit_Const(node, frame)

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        """`~` joins values as they would print."""
        printable = nodes.EnvironmentAttribute("finalize")
        parts: list[nodes.Expr] = [nodes.Call(printable, [part], [], None, None) for part in node.nodes]
        super().visit_Concat(nodes.Concat(parts), frame)


class Sandbox(SandboxedEnvironment):
    code_generator_class = _ExactCode
    intercepted_binops = frozenset(["+", "-", "*", "/", "//", "%", "**"])
    decimal = Decimal

    def __init__(self, read: Callable[[str], str | None], locale: str, *, html: bool) -> None:
        def load(name: str) -> tuple[str, str, None] | None:
            source = read(name)
            return None if source is None else (source, name, None)

        super().__init__(
            loader=FunctionLoader(load),
            autoescape=html,
            undefined=StrictUndefined,
            finalize=_printable,
            # Folding constants would do it in floating point.
            optimized=False,
            auto_reload=False,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        )
        self.filters.update(locale_filters(locale), markdown=markdown, rich_text=rich_text)
        self.filters.update(round=_round, float=_float)
        self.policies["json.dumps_function"] = lambda value, **_: encode_json(_defined(value)).decode()
        # Set when a template may have changed a list or a dict, which other sections must not see.
        self.mutated = False

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, dict):
            if attribute in obj:
                return obj[attribute]
            if isinstance(obj, PartialData) and attribute in obj.withheld:
                return self.undefined(hint=obj.withheld[attribute])
            found = super().getattr(obj, attribute)
            return _MissingKey(obj, attribute, found) if isinstance(found, BuiltinMethodType) else found
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, dict) and isinstance(argument, str):
            return self.getattr(obj, argument)
        return super().getitem(obj, argument)

    def call(self, context: Context, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        return super().call(context, obj._method if type(obj) is _MissingKey else obj, *args, **kwargs)

    def forget_imports(self) -> None:
        """Jinja keeps an imported template's variables, which would carry data into other exports."""
        for template in self.cache.values() if self.cache else ():
            template._module = None

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        if obj is dict or (isinstance(obj, list | dict) and modifies_known_mutable(obj, attr)):
            self.mutated = True
        return super().is_safe_attribute(obj, attr, value)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        # No float may arise: it neither adds to a decimal nor equals one.
        if operator == "/" and isinstance(left, int):
            left = Decimal(left)
        return _exact(self.binop_table[operator](left, right))


def _exact(value: Any) -> Any:
    return Decimal(repr(value)) if type(value) is float else value


def _printable(value: object) -> object:
    kind = type(value)
    if kind is str:
        return value
    if value is None:
        return ""
    if kind is Decimal:
        return f"{value:f}"
    if isinstance(value, BuiltinMethodType):
        raise UndefinedError(f"the data has no key '{value.__name__}'")
    return _defined(value)


def _defined(value: object) -> object:
    """Inside a list or a dict, an undefined value would print as the word Undefined."""
    if isinstance(value, StrictUndefined):
        value._fail_with_undefined_error()
    if isinstance(value, list | tuple | dict):
        for member in value.values() if isinstance(value, dict) else value:
            _defined(member)
    return value


def _round(value: Any, precision: int = 0, method: Any = "common") -> Any:
    if method == "common" and isinstance(value, Decimal):
        return value.quantize(Decimal(1).scaleb(-precision), ROUND_HALF_UP)
    if method == "common" and isinstance(value, int):
        return int(_round(Decimal(value), min(precision, 0)))
    return _exact(do_round(value, precision, method))


def _float(value: Any, default: Any = 0.0) -> Any:
    return _exact(do_float(value, default))
