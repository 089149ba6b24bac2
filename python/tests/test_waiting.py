"""Timeouts, the GIL and Ctrl-C."""

import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import noise

import framepass
from framepass import Channel


def test_timeouts_raise_and_are_not_cut_short():
    channel = Channel("cpu", "cpu", width=2, height=2, slots=2)
    start = time.monotonic()
    with pytest.raises(TimeoutError, match="no frame"), channel.read(timeout=0.13):
        pass
    assert time.monotonic() - start >= 0.129
    channel.send(noise(2, 2, 4))
    channel.send(noise(2, 2, 4))
    with pytest.raises(framepass.TimedOutError, match="no free slot"):
        channel.send(noise(2, 2, 4), timeout=0)
    for timeout in (-1, math.nan):
        with pytest.raises(framepass.InvalidError, match="timeout"):
            channel.send(noise(2, 2, 4), timeout=timeout)


def test_latest_repeats_only_once_the_whole_timeout_has_passed():
    channel = Channel("cpu", "cpu", width=2, height=2, mode="latest")
    out = np.empty((2, 2, 4), "uint8")
    channel.send(noise(2, 2, 4))
    assert not channel.receive(out).repeat
    start = time.monotonic()
    with channel.read(timeout=0.13) as frame:
        assert frame.repeat
    assert time.monotonic() - start >= 0.129
    threading.Timer(0.13, channel.send, [noise(2, 2, 4)]).start()
    assert channel.receive(out).sequence == 2
    assert channel.counters.repeated == 1


def test_latest_waits_for_a_frame_of_the_new_size():
    channel = Channel("cpu", "cpu", width=2, height=2, mode="latest")
    channel.send(noise(2, 2, 4))
    channel.receive(np.empty((2, 2, 4), "uint8"))
    channel.resize(width=3, height=3)
    threading.Timer(0.13, channel.send, [noise(3, 3, 4)]).start()
    assert channel.receive(np.empty((3, 3, 4), "uint8")).width == 3


def test_a_wait_lets_other_threads_run():
    """Holding the GIL through each slice of the wait would allow about one tick in each."""
    channel = Channel("cpu", "cpu", width=2, height=2)
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(channel.receive, np.empty((2, 2, 4), "uint8"), timeout=20)
        for _ in range(1000):
            time.sleep(0.0001)
        channel.send(noise(2, 2, 4))
        assert reading.result().sequence == 1


def test_destroy_wakes_a_waiter():
    channel = Channel("cpu", "cpu", width=2, height=2)
    threading.Timer(0.1, channel.destroy).start()
    with pytest.raises(framepass.ClosedError), channel.read(timeout=20):
        pass
    with pytest.raises(framepass.ClosedError):
        channel.send(noise(2, 2, 4))


def test_ctrl_c_ends_each_wait_and_leaves_the_channel_usable(run_script):
    output = run_script("""
        import os, signal, threading
        import numpy as np
        import framepass

        signal.signal(signal.SIGINT, signal.default_int_handler)
        image = np.zeros((2, 2, 4), "uint8")
        channel = framepass.Channel("cpu", "cpu", width=2, height=2, slots=2)

        def interrupt(wait):
            try:
                threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
                wait()
            except KeyboardInterrupt:
                print("interrupted")

        interrupt(lambda: channel.read().__enter__())
        interrupt(lambda: channel.receive(image))
        channel.send(image)
        channel.send(image)
        interrupt(lambda: channel.write().__enter__())
        interrupt(lambda: channel.send(image))
        print(channel.receive(image).sequence)
    """)
    assert output.split() == ["interrupted"] * 4 + ["1"]
