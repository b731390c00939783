import httpx
import pytest

from tests.samples import build_document, build_envelope


@pytest.fixture
def sent_json():
    """The JSON of the documents in each request of `recording_client`."""
    return []


@pytest.fixture
def recording_client(client_factory, sent_json):
    def handle_request(request):
        documents = request.content.removeprefix(b'{"documents":[').rpartition(b"],")[0]
        sent_json.append(documents.decode())
        return httpx.Response(200, json=build_envelope(build_document()))

    return client_factory.create_mock_client(handle_request)
