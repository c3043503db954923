"""The two ways in which Cloud Control says no."""

import re

_TAKEN = re.compile(r"already ?exists?|Duplicate\w*Name", re.IGNORECASE)


class Refusal(Exception):
    """A request that is turned away at once. `code` is the name of the API's exception."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class HandlerError(Exception):
    """A request that was accepted, and failed. `code` is the `ErrorCode` of its progress event."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def handler_error(error: Exception) -> HandlerError:
    """Provisioners and services refuse with a ValueError. Anything else is a fault of the emulator's."""
    if isinstance(error, HandlerError):
        return error
    if isinstance(error, ValueError):
        return HandlerError("AlreadyExists" if _TAKEN.search(str(error)) else "InvalidRequest", str(error))
    return HandlerError("InternalFailure", f"The emulator failed, which is no fault of the app: {error!r}")
