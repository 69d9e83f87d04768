"""Why there is no answer."""


class PrlakeError(Exception):
    """The base of this package's errors."""


class TransportError(PrlakeError):
    """No reply came, or it was not a prlake server's."""


class NoEngineError(PrlakeError, ImportError):
    """The pure client is installed, and not the wheel that has the engine."""

    def __str__(self) -> str:
        return (
            "this prlake package is the client alone; install the wheel for your platform, or build it with "
            "`pip install .` in a clone of prlake, or ask a server with prlake.Client()"
        )


class ServerError(PrlakeError):
    """The server, or the engine in this process, refused or failed.

    A code that is newer than this client gives this class itself.
    """

    def __init__(self, message: str, code: str, status: int) -> None:
        # With all of them in `args`, the error can be pickled to another process.
        super().__init__(message, code, status)
        self.message = message
        self.code = code
        self.status = status

    def __str__(self) -> str:
        return self.message


class BadRequestError(ServerError):
    """An argument or the SQL is wrong."""


class UnauthorizedError(ServerError):
    """The token is missing, wrong or removed."""


class ForbiddenError(ServerError):
    """The server does not do this, as with SQL that writes."""


class NotFoundError(ServerError):
    """There is no such op, repository or change, or the token may not read it."""


class TooLargeError(ServerError):
    """The request or its result is past a limit."""


class QueryTimeoutError(ServerError):
    """The question ran past the server's time limit."""


class BusyError(ServerError):
    """Too many questions are running. Asking again may work."""


class OutOfMemoryError(ServerError):
    """The question needs more memory than the server has left for queries."""


class InternalError(ServerError):
    """The server failed, and its log says why."""


ERROR_OF_CODE: dict[str, type[ServerError]] = {
    "bad_request": BadRequestError,
    "unauthorized": UnauthorizedError,
    "forbidden": ForbiddenError,
    "not_found": NotFoundError,
    "too_large": TooLargeError,
    "timeout": QueryTimeoutError,
    "busy": BusyError,
    "out_of_memory": OutOfMemoryError,
    "internal": InternalError,
}
