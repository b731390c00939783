"""A PostgreSQL URL works as providers write it, and its password shows nowhere."""

import logging
import traceback
import uuid
from urllib.parse import quote

import pytest

import pagr
from tests.pay_once.journal.calls import render_key, render_keys
from tests.with_servers.programs import USER, execute_sql, find_free_port

SPECIAL_PASSWORD = "hunter2 @/:?#&=%'\"\\é$HOME{x}hunter2"


@pytest.fixture
def debug_log(caplog):
    caplog.set_level(logging.DEBUG, "psycopg")
    caplog.set_level(logging.DEBUG, "pagr")
    return caplog


@pytest.mark.parametrize(
    "query", ["pgbouncer=true&connection_limit=1", "ssl=false", "ssl=require&sslmode=disable"]
)
def test_render_once_accepts_a_providers_parameters(sandbox, postgres, query):
    assert render_key(sandbox.client(), f"{postgres.create_journal()}&{query}").ok


@pytest.mark.parametrize("query", ["ssl=require", "ssl=true", "sslmode=require"])
def test_ssl_parameter_requires_tls(sandbox, postgres, query):
    with pytest.raises(pagr.JournalError, match="SSL was required"):
        render_key(sandbox.client(), f"{postgres.create_journal()}&{query}")


def test_wrong_login_or_setting_is_not_retryable(client, postgres):
    urls = {
        "password": postgres.build_url(login=f"{USER}:wrong"),
        "does not exist": postgres.build_url("missing"),
        "sslmode": f"{postgres.build_url()}?ssl=no-verify",
    }
    for message, url in urls.items():
        with pytest.raises(pagr.JournalError, match=message) as caught:
            render_key(client, url)
        assert not caught.value.retryable


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://{role}:{password}@{address}",
        "postgres://{address}?user={role}&password={password}",
        " postgresql+psycopg://{role}:{password}@{address}\n",
    ],
)
def test_password_with_special_characters_works(sandbox, postgres, template, debug_log):
    role, database = f"role_{uuid.uuid4().hex}", postgres.create_database()
    execute_sql(
        postgres.build_url(database),
        f"CREATE ROLE {role} LOGIN PASSWORD $text${SPECIAL_PASSWORD}$text$;"
        f"GRANT CREATE ON SCHEMA public TO {role}",
    )
    address = f"127.0.0.1:{postgres.port}/{database}"
    url = template.format(role=role, password=quote(SPECIAL_PASSWORD, ""), address=address)
    result = render_key(sandbox.client(), url)
    assert result.ok
    assert "hunter2" not in debug_log.text + repr(result)


def collect_error_report(error):
    """Return what an error reporter sends: each chained exception, and its frames' variables."""
    report = [*traceback.format_exception(error)]
    while error:
        report += [repr(error), repr(vars(error))]
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if not frame.f_globals["__name__"].startswith("tests."):
                report += [f"{frame.f_code.co_qualname}: {frame.f_locals!r}"]
        error = error.__cause__ or error.__context__
    return report


INVALID_URLS = [
    "postgresql://{user}:hunter2@{host}/postgres",
    "postgresql://{user}:" + quote(SPECIAL_PASSWORD, "") + "@{host}/postgres",
    "postgresql://{host}/postgres?user={user}&password=hunter2",
    "postgresql://{user}:hunter2@{closed}/postgres",
    "postgresql://{user}:hunter2@{host}/postgres?connect_timeout=soon",
    "postgresql://{user}:hunter2@{host}/postgres?sslmode=require",
    "postgresql://{user}:hunter2@{host}/postgres?unknown=1",
    "postgresql://{user}:hunter2@hunter2@{host}/postgres",
    "postgresql://{user}:hunter2/hunter2@{host}/postgres",
    "postgresql://{user}:hunter2/?hunter2=@{host}/postgres",
    "postgresql://{user}:hunter2%zz@{host}/postgres",
    "postgresql://{user}:hunter2%ff@{host}/postgres",
    "postgresql://{user}:hunter2\0@{host}/postgres",
    "postgresql://{user}:hunter2@[::1/postgres",
    "postgresql://{user}:hunter2@$DB_HOST/postgres",
    "postgresql://127.0.0.1:hunter2/postgres",
    "postgresql://{host}/postgres&password=hunter2",
    "postgresql://{host}/postgres?password=hunter2&hunter2",
    "postgresql://{host}?password=hunter2@{host}",
    "'postgresql://{user}:hunter2@{host}/postgres'",
    "jdbc:postgresql://{host}/postgres?password=hunter2",
    "postgresql:/{user}:hunter2@{host}/postgres",
    "{user}:hunter2@{host}/postgres",
]


@pytest.mark.parametrize("index", range(len(INVALID_URLS)))
def test_error_never_shows_the_password(client, sandbox, postgres, tmp_path, debug_log, index):
    path = tmp_path / "journal.db"
    render_key(client, path)
    addresses = {"host": f"127.0.0.1:{postgres.port}", "closed": f"127.0.0.1:{find_free_port()}"}
    url = INVALID_URLS[index].format(user=USER, **addresses)
    for call in (
        lambda: render_key(client, url),
        lambda: render_keys(client, url, "1"),
        lambda: client.settle(key="1", journal=url, document_id=None),
        lambda: pagr.copy_journal(url, path),
        lambda: pagr.copy_journal(path, url),
    ):
        with pytest.raises((pagr.JournalError, pagr.PagrValueError)) as caught:
            call()
        assert not [text for text in collect_error_report(caught.value) if "hunter2" in text]
    assert "hunter2" not in debug_log.text
    assert sandbox.ledger.count("POST") == 1
