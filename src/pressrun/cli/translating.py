"""The command for people who translate reports."""

from typing import Annotated

import typer

from pressrun.cli.arguments import Report, folder_or_name
from pressrun.cli.console import say
from pressrun.errors import InvalidInput


def translate(
    report: Report,
    locale: Annotated[str, typer.Argument(metavar="LOCALE", help="A language tag, such as de or de-AT.")],
) -> None:
    """Write or update the report's translations/LOCALE.po, keeping what is translated."""
    from pressrun.reports.catalog import SAMPLES, find_report
    from pressrun.reports.templates.extraction import updated_catalogue
    from pressrun.settings import load_settings

    settings, wanted = load_settings(), folder_or_name(report)
    folder = find_report(wanted, settings.reports)
    if isinstance(wanted, str) and folder.parent == SAMPLES:
        raise InvalidInput(f"{report} is a sample that comes with Pressrun: copy {folder} and translate that")
    catalogue = updated_catalogue(folder, locale, settings.extensions)
    target = (folder / catalogue.path).resolve()
    # By way of another file, so that a full disk cannot cost a translator's work.
    written = target.with_name(f".{target.name}.new")
    try:
        target.parent.mkdir(exist_ok=True)
        written.write_bytes(catalogue.content)
        written.replace(target)
    except OSError as error:
        raise InvalidInput(f"cannot write {target}: {error.strerror}") from None
    say(f"Wrote {target}. Messages: {catalogue.messages}; still to translate: {catalogue.untranslated}.")
