"""The errors that a user can put right."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause."""


class IllegalMove(InputError):
    """An action that the mask rules out. The game is unchanged."""


class UnknownKeyword(InputError, TypeError):
    """A keyword that the call does not take. Libraries such as TorchRL try one, and expect a TypeError."""
