"""The baseline's small calls on other HTTP clients that a user could choose."""

import functools
from types import ModuleType
from typing import Any
from uuid import UUID

import aiohttp
import httpx

from benchmarks.handwritten import Page, Result, parse_page, parse_result


class SyncClient:
    def __init__(self, api_key: str, base_url: str, library: ModuleType = httpx) -> None:
        headers = {"Authorization": f"Bearer {api_key}"}
        self._http = library.Client(base_url=base_url, headers=headers, timeout=120)

    def render(self, template_id: UUID, data: Any) -> Result:
        response = self._http.post(
            f"/v1/render/{template_id}", params={"persist": "true"}, json={"documents": [data]}
        )
        return parse_result(response.raise_for_status().json())

    def get_documents(self, take: int) -> Page:
        response = self._http.get("/v1/documents", params={"take": take})
        return parse_page(response.raise_for_status().json())


class AiohttpClient:
    def __init__(self, api_key: str, base_url: str) -> None:
        self._headers, self._base_url = {"Authorization": f"Bearer {api_key}"}, base_url

    @functools.cached_property
    def _http(self) -> aiohttp.ClientSession:
        """A session must be created inside its event loop."""
        # aiohttp loads its CA bundle on import, before the benchmark has set SSL_CERT_FILE.
        connector = aiohttp.TCPConnector(ssl=httpx.create_ssl_context())
        return aiohttp.ClientSession(
            self._base_url, connector=connector, headers=self._headers, raise_for_status=True
        )

    async def aclose(self) -> None:
        await self._http.close()

    async def render(self, template_id: UUID, data: Any) -> Result:
        async with self._http.post(
            f"/v1/render/{template_id}", params={"persist": "true"}, json={"documents": [data]}
        ) as response:
            return parse_result(await response.json())

    async def get_documents(self, take: int) -> Page:
        async with self._http.get("/v1/documents", params={"take": take}) as response:
            return parse_page(await response.json())
