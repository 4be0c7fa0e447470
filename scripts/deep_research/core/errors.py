"""Failures that the user can mend. Each message is one line and says what to do next."""


class DeepError(Exception):
    exit_code = 1


class CheckFailed(DeepError):
    """The input was understood and did not pass."""


class InputError(DeepError):
    """Bad usage or input."""

    exit_code = 2


class SetupError(DeepError):
    """The environment is at fault: a library, a permission, the disk or the network."""

    exit_code = 3
