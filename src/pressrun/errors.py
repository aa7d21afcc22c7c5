"""Errors whose message is written for the user. Their class decides the status code and any retry."""


class PressrunError(Exception):
    """The base of every error that Pressrun raises on purpose."""


class InvalidInput(PressrunError):
    """A request, report, data file or setting is wrong. Nothing was started."""


class UnknownReport(InvalidInput):
    """No report has that name."""


class TooLarge(InvalidInput):
    """The input is past one of the stated limits."""


class NotFound(PressrunError):
    """The export or its file is unknown, deleted or expired."""


class Conflict(PressrunError):
    """The export's state does not allow that."""


class Unavailable(PressrunError):
    """Temporal, the store or the engine cannot be reached. Worth trying again."""


class SetupError(Unavailable):
    """A program that Pressrun needs is missing. The message has the command that installs it."""


class ReportError(PressrunError):
    """A template, asset, chart or bound-in PDF cannot be printed. Trying again would not help."""


class Crashed(PressrunError):
    """The browser or a child process died or hung, perhaps because of the work it was given."""


class ExportFailed(PressrunError):
    """The export ended without a file. The message is its reason."""
