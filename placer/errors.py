"""The failures that placer expects."""


class PlacerError(Exception):
    """A failure that the user can mend. Its message is one line: the cause, then the cure."""


class UsageError(PlacerError):
    """Options or parameters that make no sense."""


class NoServerError(PlacerError):
    """Nothing answers at the index's URL."""


class NoIndexError(PlacerError):
    """The location can be reached, and holds no index."""
