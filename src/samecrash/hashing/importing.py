"""A user's measure by name, as `module:function`."""

import importlib
import operator
import sys
from pathlib import Path

from samecrash.errors import InputError
from samecrash.measures import Measure


def measure_named(text: str, folder: Path = Path()) -> Measure:
    """A built-in measure, or a function from `folder` or an installed module. This runs its code."""
    if ":" not in text:
        return Measure(text)
    module, _, name = text.rpartition(":")
    path = Path(module)
    folder, module = (path.parent, path.stem) if path.suffix == ".py" else (folder, module)
    sys.path.insert(0, entry := str(folder.resolve()))
    try:
        function = operator.attrgetter(name)(importlib.import_module(module))
    except Exception as error:  # A user's module can fail in any way.
        raise InputError(f"The measure {text} cannot be imported: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(entry)
    if not callable(function):
        raise InputError(f"{text} is not a function.")
    return Measure(function)


def name_of(measure: Measure) -> str:
    """The text that `measure_named` takes."""
    function = measure.function
    if function is None:
        return measure.name
    return f"{getattr(function, '__module__', '')}:{getattr(function, '__qualname__', measure.name)}"
