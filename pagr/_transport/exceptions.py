"""How both drivers handle exceptions. This is the boundary that `pagr/_signals.py` describes."""

import httpx

from pagr._http.effects import Resume
from pagr._http.exchange import Exchange
from pagr._redaction import clear_transport_frames
from pagr._signals import unwrap_signal_exception

# Libraries whose own exceptions can escape a transport's mapping to httpx's.
_HTTP_LIBRARIES = {"aiohttp", "anyio", "h11", "h2", "httpcore", "httpcore2", "socksio"}


def handle_effect_error(
    effect: object, error: Exception, handled: BaseException | None
) -> Exception | None:
    """Return the exception to throw into the flow. A network failure is stored on its exchange."""
    unwrap_signal_exception(error, handled)
    exchange = effect.exchange if isinstance(effect, Resume) else effect
    if isinstance(exchange, Exchange) and _is_network_failure(error):
        exchange.record_failure(error)
        return None
    return error


def handle_call_error(error: BaseException, handled: BaseException | None) -> None:
    """Call this before `error` propagates to the SDK's caller."""
    clear_transport_frames(error, handled)
    unwrap_signal_exception(error, handled)


def _is_network_failure(error: Exception) -> bool:
    if isinstance(error, httpx.RequestError | httpx.StreamError | OSError):
        return True
    return type(error).__module__.partition(".")[0] in _HTTP_LIBRARIES
