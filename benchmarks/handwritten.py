"""The baseline: what a competent developer writes by hand, with httpx and the standard library."""

import base64
import hashlib
import hmac
import json
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import UUID

import httpx


@dataclass
class Document:
    id: UUID | None
    document_name: str
    template_id: UUID
    version_number: int
    environment: str
    file_size_bytes: int
    page_count: int
    rendered_at: datetime
    render_duration: float
    view_url: str | None
    document_type: str
    document_base64: str | None
    language: str | None
    document_index: int | None

    def to_bytes(self) -> bytes:
        return base64.b64decode(self.document_base64 or "")


@dataclass
class Result:
    status: str
    rendered_count: int | None
    requested_count: int | None
    missing_count: int | None
    documents: list[Document]
    issues: list[Any]


@dataclass
class Page:
    items: list[Document]
    total: int


@dataclass
class Progress:
    job_id: UUID
    processed: int
    requested_count: int
    document: Document


def _parse_document(data: dict[str, Any]) -> Document:
    return Document(
        id=UUID(data["id"]) if data.get("id") else None,
        document_name=data["documentName"],
        template_id=UUID(data["templateId"]),
        version_number=data["versionNumber"],
        environment=data["environment"],
        file_size_bytes=data["fileSizeBytes"],
        page_count=data["pageCount"],
        rendered_at=datetime.fromisoformat(data["renderedAt"]),
        render_duration=data["renderDuration"],
        view_url=data.get("viewUrl"),
        document_type=data["documentType"],
        document_base64=data.get("documentBase64"),
        language=data.get("language"),
        document_index=data.get("documentIndex"),
    )


def parse_result(data: dict[str, Any]) -> Result:
    return Result(
        status=data["status"],
        rendered_count=data.get("renderedCount"),
        requested_count=data.get("requestedCount"),
        missing_count=data.get("missingCount"),
        documents=[_parse_document(item) for item in data.get("documents") or []],
        issues=data.get("issues") or [],
    )


def parse_page(data: dict[str, Any]) -> Page:
    return Page([_parse_document(item) for item in data["items"]], data["total"])


def parse_signed_callback(body: bytes, header: str, secret: str) -> Progress:
    parts = dict(part.split("=", 1) for part in header.split(","))
    expected = hmac.new(secret.encode(), f"{parts['t']}.".encode() + body, hashlib.sha256)
    is_expired = abs(time.time() - int(parts["t"])) > 300
    if is_expired or not hmac.compare_digest(expected.hexdigest(), parts["v1"]):
        raise ValueError("bad signature")
    data = json.loads(body)
    return Progress(
        UUID(data["jobId"]),
        data["processed"],
        data["requestedCount"],
        _parse_document(data["document"]),
    )


def _convert_to_json(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal) else value.model_dump()


class PagrApiClient:
    def __init__(self, api_key: str, base_url: str, library: ModuleType = httpx) -> None:
        headers = {"Authorization": f"Bearer {api_key}"}
        self._http: httpx.AsyncClient = library.AsyncClient(
            base_url=base_url, headers=headers, timeout=120
        )

    async def render(self, template_id: UUID, data: Any) -> Result:
        return await self.render_batch(template_id, [data])

    async def render_batch(
        self, template_id: UUID, rows: list[Any], include_document: bool = False
    ) -> Result:
        # What httpx's `json=` does, with a `default` for dates, Decimals and pydantic models.
        body = json.dumps(
            {"documents": rows, "includeDocument": include_document},
            ensure_ascii=False,
            separators=(",", ":"),
            allow_nan=False,
            default=_convert_to_json,
        )
        response = await self._http.post(
            f"/v1/render/{template_id}",
            params={"persist": "true"},
            content=body.encode(),
            headers={"Content-Type": "application/json"},
        )
        return parse_result(response.raise_for_status().json())

    async def render_pdf(self, template_id: UUID, data: Any) -> bytes:
        response = await self._http.post(
            f"/v1/render/{template_id}",
            params={"persist": "true"},
            json={"documents": [data]},
            headers={"Accept": "application/pdf"},
        )
        return response.raise_for_status().content

    async def get_documents(self, take: int, skip: int = 0) -> Page:
        response = await self._http.get("/v1/documents", params={"skip": skip, "take": take})
        return parse_page(response.raise_for_status().json())

    async def iter_documents(self) -> AsyncIterator[Document]:
        skip, total = 0, 1
        while skip < total:
            page = await self.get_documents(200, skip)
            skip, total = skip + len(page.items), page.total
            for document in page.items:
                yield document

    async def stream_document(self, document_id: UUID) -> AsyncIterator[bytes]:
        async with self._http.stream("GET", f"/v1/documents/{document_id}/file") as response:
            async for chunk in response.raise_for_status().aiter_bytes():
                yield chunk

    async def save_document(self, document_id: UUID, path: Path) -> Path:
        response = await self._http.get(f"/v1/documents/{document_id}/file")
        path.write_bytes(response.raise_for_status().content)
        return path
