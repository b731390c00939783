"""Signs and delivers a job's webhooks."""

import asyncio
import contextlib
import hmac
import ipaddress
import time
from uuid import UUID

import attrs
import httpx

WEBHOOK_SECRET = "whsec_sandbox"


def sign_payload(
    body: bytes | str, secret: str = WEBHOOK_SECRET, *, now: float | None = None
) -> str:
    """Return the `X-Pagr-Signature` header that the API would send with the raw `body`."""
    timestamp = int(time.time() if now is None else now)
    message = f"{timestamp}.".encode() + (body.encode() if isinstance(body, str) else body)
    return f"t={timestamp},v1={hmac.new(secret.encode(), message, 'sha256').hexdigest()}"


@attrs.frozen
class Webhook:
    url: httpx.URL
    job_id: UUID
    event: str
    delivery_id: UUID
    body: bytes
    is_last: bool = False  # No more webhooks follow for this job.


@attrs.define
class WebhookSender:
    """Posts each job's webhooks sequentially. A failed delivery is not retried."""

    _allow_remote: bool
    _queues: dict[UUID, asyncio.Queue[Webhook]] = attrs.field(init=False, factory=dict)
    # The event loop holds only weak references to its tasks.
    _tasks: set[asyncio.Task[None]] = attrs.field(init=False, factory=set)

    def enqueue_webhook(self, webhook: Webhook) -> None:
        if not (self._allow_remote or _is_loopback(webhook.url)):
            return
        if webhook.job_id not in self._queues:
            queue = self._queues[webhook.job_id] = asyncio.Queue()
            task = asyncio.create_task(deliver_webhooks(webhook.url, queue))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        self._queues[webhook.job_id].put_nowait(webhook)
        if webhook.is_last:
            del self._queues[webhook.job_id]


async def deliver_webhooks(url: httpx.URL, queue: asyncio.Queue[Webhook]) -> None:
    async with httpx.AsyncClient(trust_env=False, verify=url.scheme == "https") as client:
        while True:
            webhook = await queue.get()
            headers = {
                "Content-Type": "application/json",
                "X-Pagr-Event": webhook.event,
                "X-Pagr-Delivery": str(webhook.delivery_id),
                "X-Pagr-Signature": sign_payload(webhook.body),
            }
            with contextlib.suppress(httpx.HTTPError):
                await client.post(url, content=webhook.body, headers=headers)
            if webhook.is_last:
                return


def _is_loopback(url: httpx.URL) -> bool:
    try:
        return url.host == "localhost" or ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return False
