"""Messages for the person at the terminal. They go to standard error, which leaves the output to results."""

from rich.console import Console

from pressrun.logs import printable

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str, style: str | None = None) -> None:
    console.print("\n".join(map(printable, message.split("\n"))), style=style)
