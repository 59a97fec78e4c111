"""The error for mistakes that a user can fix."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A file, setting or argument is unusable. The message gives the cause and the fix."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known name nearest to a mistyped one, or else lists them."""
    by_fold = {option.casefold(): option for option in known}
    if close := difflib.get_close_matches(name.casefold(), by_fold, n=1):
        return f"Did you mean {by_fold[close[0]]!r}?"
    return f"Choose from {', '.join(map(repr, list(by_fold.values())[:30]))}."
