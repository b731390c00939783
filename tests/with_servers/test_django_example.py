"""The Django example, with the journal in the application's PostgreSQL database."""

from urllib.parse import unquote, urlsplit

from tests.test_django_example import assert_task_pays_once


def test_django_task_builds_journal_url_from_databases(postgres, sandbox, tmp_path):
    url = urlsplit(postgres.build_url())
    assert_task_pays_once(
        sandbox,
        tmp_path,
        DB_HOST=url.hostname,
        DB_PORT=str(url.port),
        DB_NAME=postgres.create_database(),
        DB_USER=url.username,
        DB_PASSWORD=unquote(url.password),
    )
    assert list(tmp_path.glob("*.db")) == []
