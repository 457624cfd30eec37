"""The one exception meant for users' eyes."""


class KibunError(Exception):
    """A problem the user can fix. The message names the cause and the remedy, and is shown without a traceback."""
