"""The one exception for mistakes that the user can mend."""


class InputError(ValueError):
    """A file, table or setting cannot be used. The message names the cause and what to do."""
