"""Calls `on_response` without awaiting it.

The hook runs between a response and the return of its result. If the call awaited it, a slow hook
would delay a paid document, and a cancellation during that wait would lose the document.
"""

import asyncio
import inspect
import logging
from collections.abc import Awaitable

from pagr._http.effects import NotifyHook

logger = logging.getLogger("pagr")

_CLOSE_TIMEOUT = 5.0


class HookTasks:
    def __init__(self) -> None:
        # The loop holds only weak references to tasks.
        self._tasks: set[asyncio.Task[None]] = set()

    def call_hook(self, effect: NotifyHook) -> None:
        try:
            result = effect.hook(effect.event)
        except asyncio.CancelledError as error:
            # Nothing was awaited, so this is the hook's own error and not the task's cancellation.
            raise RuntimeError("on_response raised CancelledError") from error
        if result is not None and inspect.isawaitable(result):
            # Eager, so that a hook that never suspends has finished when the call returns.
            task = asyncio.Task(
                _await_hook(result), loop=asyncio.get_running_loop(), eager_start=True
            )
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        """Wait for this loop's unfinished hooks, and cancel those that exceed the timeout."""
        loop, current_task = asyncio.get_running_loop(), asyncio.current_task()
        tasks = [task for task in self._tasks.copy() - {current_task} if task.get_loop() is loop]
        if not tasks:
            return
        _, unfinished = await asyncio.wait(tasks, timeout=_CLOSE_TIMEOUT)
        if unfinished:
            logger.warning("aclose cancelled %d unfinished on_response calls", len(unfinished))
        for task in unfinished:
            task.cancel()


async def _await_hook(result: Awaitable[object]) -> None:
    try:
        await result
    except Exception:
        logger.exception("on_response failed")
