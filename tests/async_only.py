"""A pytest plugin that keeps only the tests that run an event loop, for `make test-uvloop`."""

import inspect


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not uses_event_loop(item)])
    items[:] = filter(uses_event_loop, items)


def uses_event_loop(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if "client_factory" in parameters:
        return parameters["client_factory"] != "sync"
    return "async" in item.name + inspect.getsource(item.function)
