"""The errors that users can cause and mend. The command prints them without a traceback."""

import importlib.util


class SamecrashError(Exception):
    """Base of every error whose message is written for the user."""


class InputError(SamecrashError, ValueError):
    """A file, record, setting or argument that cannot be used."""


class NoTraceError(InputError):
    """A report that holds no stack trace."""


class LimitError(InputError):
    """Input past one of the limits in `config.LIMITS`."""


class MeasureError(SamecrashError):
    """A user's measure raised, or returned something that is no score."""


class NotFoundError(SamecrashError, LookupError):
    """No bucket, report or project has the given id."""


class StoreError(SamecrashError):
    """The database cannot be opened, read or written."""


class MissingExtraError(SamecrashError, ImportError):
    """A feature whose optional dependencies are not installed."""


def require_extra(extra: str, *modules: str) -> None:
    """Fail with the install command unless every module can be imported."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"This needs {module}, which is not installed. "
                f'In the samecrash checkout, run: pip install ".[{extra}]"'
            )
