"""Runs a flow with some of its effects replaced."""

from collections.abc import Callable, Generator
from typing import Any, cast

from pagr._http.effects import Effect, Flow


def intercept_effects[T](
    flow: Generator[Effect, Any, T], handle: Callable[[Effect], Flow[Any]]
) -> Flow[T]:
    """Run `handle` in place of each effect of `flow`. What it raises is thrown into `flow`."""
    try:
        effect = next(flow)
        while True:
            try:
                result = yield from handle(effect)
            except Exception as error:
                effect = flow.throw(error)
            else:
                effect = flow.send(result)
    except StopIteration as end:
        return cast("T", end.value)
    finally:
        flow.close()
