"""Reads and writes JSON, keeping decimals exact."""

import json
from decimal import Decimal
from typing import Any, NoReturn

import msgspec

from pressrun.errors import InvalidInput, TooLarge

encode_json = msgspec.json.Encoder(decimal_format="number").encode
decode_json = msgspec.json.Decoder(float_hook=Decimal).decode


def parse_json(content: bytes, name: str, max_depth: int = 200, *, exact: bool = True) -> Any:
    """JSON that a user wrote. With `exact`, fractions are decimals."""

    def refuse_constant(constant: str) -> NoReturn:
        raise InvalidInput(f"{name} is not valid JSON: {constant} is not a number")

    def refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            seen: set[str] = set()
            repeated = next(key for key, _ in pairs if key in seen or seen.add(key))  # type: ignore[func-returns-value]
            raise InvalidInput(f"{name} has the key {repeated[:100]!r} twice in one object")
        return members

    too_deep = TooLarge(f"{name} is nested more than {max_depth} levels deep (PRESSRUN_MAX_JSON_DEPTH)")
    try:
        value = json.loads(
            content,
            parse_float=Decimal if exact else float,
            parse_constant=refuse_constant,
            object_pairs_hook=refuse_repeats,
        )
    except RecursionError:
        raise too_deep from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"{name} is not UTF-8 text (line {line}): save it as UTF-8") from None
    except (ValueError, ArithmeticError) as error:
        cause = error if isinstance(error, ValueError) else "a number is out of range"
        raise InvalidInput(f"{name} is not valid JSON: {cause}") from None
    if _is_deeper(value, max_depth):
        raise too_deep
    return value


def _is_deeper(value: object, limit: int) -> bool:
    containers = (dict, list)
    level = [value] if isinstance(value, containers) else []
    for _ in range(limit):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) in containers
        ]
        if not level:
            break
    return bool(level)
