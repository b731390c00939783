import pytest

from tests.testing.api import create_service


@pytest.fixture
def service():
    return create_service()
