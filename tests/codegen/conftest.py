import shutil

import pytest

from tests.codegen.projects import ROOT, ProjectCopy


@pytest.fixture(scope="session")
def mypy_cache(tmp_path_factory):
    """A copy of the cache that `make lint` leaves, so that mypy need not read the libraries."""
    cache = tmp_path_factory.mktemp("mypy")
    for version in (ROOT / ".mypy_cache").glob("3.*"):
        shutil.copytree(version, cache / version.name)
    return cache


@pytest.fixture
def project(tmp_path, monkeypatch, mypy_cache):
    monkeypatch.setenv("MYPY_CACHE_DIR", str(mypy_cache))
    return ProjectCopy(tmp_path)
