"""Failures that a person can act on. The message says what happened, then what to do."""


class SyncdError(Exception):
    """A failure that is shown as a sentence or two, never as a traceback."""

    exit_code = 1


class UsageError(SyncdError):
    """The request itself is wrong."""

    exit_code = 2


class NotFoundError(SyncdError):
    """Nothing, or more than one thing, answers to a name or id."""


class NotAllowedError(SyncdError):
    """The caller may not do this."""


class SecretError(SyncdError):
    """The text looks as if it holds a secret. A person may insist that it does not."""
