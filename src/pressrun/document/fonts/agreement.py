"""The test that subsets must pass to be united. A name proves nothing: different fonts can share one."""

from collections.abc import Mapping


def agree(
    known: Mapping[int, object] | Mapping[str, object], new: Mapping[int, object] | Mapping[str, object]
) -> bool:
    """Whether every key that both have has the same value."""
    return not any(key in known for key, _ in new.items() - known.items())
