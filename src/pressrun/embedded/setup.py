"""What `pressrun setup` does: install what is missing, and say what is there."""

from collections.abc import Callable

from pressrun.embedded.chromium import ensure_chromium
from pressrun.embedded.fonts import ensure_fonts
from pressrun.embedded.temporal import ensure_temporal
from pressrun.errors import SetupError


async def set_up(
    *, chromium: str | None, need_temporal: bool, need_chromium: bool, say: Callable[[str], None]
) -> None:
    """Goes on after a failure, so that one `SetupError` lists all that is left for the user to do."""
    failures: list[SetupError] = []
    if need_chromium:
        try:
            say(f"Chromium: {await ensure_chromium(chromium, say)}")
        except SetupError as failure:
            failures.append(failure)
        await ensure_fonts(say)
    if need_temporal:
        try:
            say(f"Temporal: {await ensure_temporal(say)}")
        except SetupError as failure:
            failures.append(failure)
    if failures:
        raise SetupError("\n".join(map(str, failures)))
