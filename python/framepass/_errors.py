"""One exception for each status of the C libraries."""


class Error(Exception):
    """The base of framepass's exceptions. The message names the cause and the cure."""


class TimedOutError(Error, TimeoutError):
    """Not yet: the timeout passed."""


class ClosedError(Error):
    """The channel is closed and has nothing left, or the viewer is closed."""


class InvalidError(Error, ValueError):
    """A bad argument. Nothing changed."""


class UnavailableError(Error):
    """This machine lacks the driver, device, display or route."""


class LimitError(Error, ValueError):
    """Past a stated limit. Nothing changed."""


class OutOfMemoryError(Error, MemoryError):
    """Out of host or device memory."""


class ContextError(Error):
    """The channel's GL context is not current on this thread. Nothing changed."""


class StaleError(Error):
    """The frame's loan has ended."""


class DeviceError(Error):
    """A kernel faulted, GL was lost or a driver call failed."""


class ForkedError(Error):
    """The object was made before a fork, by the parent."""


FAILURES: dict[int, type[Error]] = {
    -1: InvalidError,
    -2: UnavailableError,
    -3: LimitError,
    -4: OutOfMemoryError,
    -5: ContextError,
    -6: StaleError,
    -7: DeviceError,
    -8: ForkedError,
}
