"""Processes that do the computing, so that a heavy request can be stopped and never holds up the server."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from bayeside.errors import InputError

MAX_SECONDS = 120
MAX_MEMORY = 4 * 2**30
MAX_WAITING = 16
_TOO_BIG = "this needs more memory than the page allows; run it from the command line"


def _serve(connection: Any, warm_up: Callable[[], object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server stops us
    threading.Thread(target=_end_with_server, daemon=True).start()
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a tighter limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    warm_up()
    with suppress(EOFError):
        while True:
            connection.send(_attempt(*connection.recv()))


def _end_with_server() -> None:
    """If the server is killed, its workers must not compute on alone."""
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def _attempt(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return function(*arguments)
    except MemoryError:
        return InputError(_TOO_BIG)
    except Exception:  # a fault of ours: the worker lives on, and the details go to the server's terminal
        traceback.print_exc()
        return InputError("bayeside failed on this input through a fault of its own; its terminal has the details")


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """A process started here ignores Ctrl-C from birth, and so prints no traceback while it loads its libraries."""
    if threading.current_thread() is not threading.main_thread():  # no other may set a handler
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


class _Worker:
    def __init__(self, warm_up: Callable[[], object]) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end, warm_up), daemon=True)
        with _deaf_to_interrupts():
            self.process.start()
        far_end.close()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


class Lane:
    """Some warm workers and the queue for them."""

    def __init__(self, size: int, warm_up: Callable[[], object], seconds: float = MAX_SECONDS) -> None:
        self._warm_up, self._seconds, self._waiting = warm_up, seconds, 0
        self._all = [_Worker(warm_up) for _ in range(size)]
        self._idle: asyncio.LifoQueue[_Worker] = asyncio.LifoQueue()  # the last one used is the warmest
        for worker in self._all:
            self._idle.put_nowait(worker)

    async def run(self, abandoned: Callable[[], Awaitable[bool]], function: Callable[..., Any], *arguments: Any) -> Any:
        """The function's result. Work that passes the time limit, or that no one waits for any more, is killed."""
        if self._waiting >= MAX_WAITING:
            raise InputError("the server is busy; try again in a moment")
        self._waiting += 1
        try:
            worker = await self._idle.get()
        finally:
            self._waiting -= 1
        result: Any = None
        try:
            await asyncio.to_thread(worker.connection.send, (function, arguments))
            deadline = time.monotonic() + self._seconds
            while not await asyncio.to_thread(worker.connection.poll, 1.5):
                if time.monotonic() > deadline or await abandoned():
                    limit = f"the page's limit of {self._seconds:g} seconds"
                    raise InputError(f"this takes longer than {limit}; run it from the command line")
            result = await asyncio.to_thread(worker.connection.recv)
        except (EOFError, OSError):
            raise InputError(_TOO_BIG) from None
        finally:
            self._idle.put_nowait(worker if result is not None else self._replace(worker))
        if isinstance(result, InputError):
            raise result
        return result

    def _replace(self, worker: _Worker) -> _Worker:
        worker.stop()
        self._all[self._all.index(worker)] = fresh = _Worker(self._warm_up)
        return fresh

    def close(self) -> None:
        for worker in self._all:
            worker.stop()
