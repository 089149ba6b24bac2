"""The channels that carry a viewer's pictures to its GL context.

None is resized or freed while the viewer is open. Freeing CUDA memory waits for the whole device,
and holds up the program's own launches meanwhile. A smaller picture uses a corner of the frame.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from . import _abi
from ._abi import check, core
from ._endpoint import Endpoint
from ._mailbox import Picture


class Feed:
    """A channel from one source, the CPU or a CUDA device, for pictures up to one size."""

    def __init__(self, source: str, gl: int, width: int, height: int) -> None:
        self.source = source
        self._width, self._height = width, height
        self._sizes: dict[int, tuple[int, int]] = {}  # Of the picture in each slot.
        writer = Endpoint(source)
        desc = _abi.ChannelDesc(
            mode=_abi.LATEST,
            writer=writer.pointer,
            reader=gl,
            format=_abi.RGBA8,
            width=width,
            height=height,
        )
        self._channel = _abi.Handle(core.fpass_channel_create, desc, core.fpass_channel_destroy)
        info = _abi.ChannelInfo()
        check(core.fpass_channel_get_info(self._channel, info))
        self.route: str = info.route.decode()

    def fits(self, picture: Picture) -> bool:
        has_room = picture.width <= self._width and picture.height <= self._height
        return has_room and picture.source == self.source

    def send(self, picture: Picture, number: int) -> bool:
        """False if no slot is free."""
        frame = _abi.Frame()
        if not check(core.fpass_write_begin(self._channel, _abi.Queue(), 0, frame)):
            return False
        try:
            picture.copy_into(frame)
        except BaseException:
            core.fpass_write_cancel(self._channel, frame)
            raise
        frame.meta.tag = number
        self._sizes[frame.slot] = picture.width, picture.height
        return check(core.fpass_write_end(self._channel, frame))

    @contextmanager
    def newest(self) -> Iterator[_abi.Frame | None]:
        """The newest finished picture, tagged with its number; None if there is none yet."""
        frame = _abi.Frame()
        if not check(core.fpass_read_begin(self._channel, _abi.Queue(), 0, frame)):
            yield None
            return
        try:
            corner = _abi.Frame.from_buffer_copy(frame)
            corner.width, corner.height = self._sizes[frame.slot]
            yield corner
        finally:
            check(core.fpass_read_end(self._channel, frame))


def feed_for(picture: Picture, feeds: list[Feed], gl: int, max_side: int) -> Feed:
    """The newest of `feeds` that fits, or a new one that is added to them."""
    for feed in reversed(feeds):
        if feed.fits(picture):
            return feed
    size = [picture.width, picture.height]
    if any(feed.source == picture.source for feed in feeds):
        # The size varies, and powers of two keep the number of feeds small.
        size = [min(1 << (side - 1).bit_length(), max_side) for side in size]
    feeds.append(Feed(picture.source, gl, *size))
    return feeds[-1]
