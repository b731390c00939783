"""Which arguments are accepted as a path, for every call that takes a location."""

import os
import traceback
from pathlib import Path

import pytest

import pagr
from pagr._storage.locations import parse_location
from pagr.testing import INVOICE_ID, sample_invoice

URL = "postgresql://ann:s3cret@localhost/billing"
INVALID_LOCATIONS = [
    (f'"{URL}"', "quotation mark"),
    (f"'{URL}'", "quotation mark"),
    (f"“{URL}”", "quotation mark"),
    (Path(f'"{URL}"'), "quotation mark"),
    ('"s3://bucket/out"', "quotation mark"),
    ('"/data/out"', "quotation mark"),
    ("<your directory>", "quotation mark"),
    ("jdbc:postgresql://localhost/billing?password=s3cret", "JDBC"),
    ("JDBC:sqlite:journal.db", "JDBC"),
    ("service=billing", "connection string"),
    ("host=/run/postgresql password=s3cret", "connection string"),
    ("User ID=ann;Pwd=s3cret", "connection string"),
    (f"DATABASE_URL={URL}", "assignment"),
    ("ann:s3cret@localhost/billing", "without its '://'"),
    ("a:s3cret@localhost/billing", "without its '://'"),
    ("127.0.0.1:5432/billing", "host:port"),
    ("sqlite:journal.db", "without its '://'"),
    (":memory:", "without its '://'"),
    (f"psql {URL}", "URL"),
    (f"\ufeff{URL}", "URL"),
    (Path("base") / URL, "URL after other text"),
    ("./s3://bucket/out", "URL after other text"),
    ("postgresql//ann:s3cret@localhost/billing", "credentials"),
    ("$DATABASE_URL", "unexpanded variable"),
    ("$out", "unexpanded variable"),
    ("${DATABASE_URL}", "unexpanded variable"),
    ("${OUT:-out}", "unexpanded variable"),
    ("$env:OUT", "unexpanded variable"),
    ("$(DATABASE_URL)", "unexpanded variable"),
    ("%DATABASE_URL%", "unexpanded variable"),
    ("%(here)s/out", "unexpanded variable"),
    ("{{ database_url }}", "unexpanded variable"),
    ("out/{month}/", "unexpanded variable"),
    ("out/run_$DATE/", "unexpanded variable"),
    (Path("$HOME/out"), "unexpanded variable"),
    ("memory://$BUCKET/out", "unexpanded variable"),
    ("memory://bucket/${STAGE}/out", "unexpanded variable"),
    ("None", "unset variable"),
    ("~no-such-user/journal.db", "no home directory"),
    ("out\r", "white space"),
    (" out", "white space"),
    ("a\0b", "control character"),
    ("", "empty string"),
]


@pytest.mark.parametrize(("value", "cause"), INVALID_LOCATIONS)
def test_parse_location_names_the_cause_and_hides_the_password(value, cause):
    with pytest.raises(pagr.PagrValueError, match=f"^out_dir .*{cause}") as caught:
        parse_location("out_dir", value)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "path",
    [
        "out/year=2027/month=01/",
        "./year=2027/",
        "./None",
        "/data/host=a/journal.db",
        "run-2027-01-07T10:30:00/",
        "Re: invoices/",
        "id=7.pdf",
        "~draft.pdf",
        "./~draft/",
        '"Acme" Ltd.pdf',
        "O'Brien/ann@example.com.pdf",
        "out/US$100, $5 and 20% or 30%.pdf",
        "out/%C3%A9t%C3%A9.pdf",
        "out/{3F2504E0-4F89-11D3-9A0C-0305E82C3301}/",
        "C:\\invoices\\journal.db",
        "\\\\server\\share$\\out",
    ],
)
def test_parse_location_accepts_an_ordinary_path(path):
    assert parse_location("path", path) == Path(path)


@pytest.mark.parametrize("name", ["$HOME", "{month}", "a:b@c", "s3:", "out "])
def test_parse_location_accepts_any_path_as_a_file_url(tmp_path, name):
    path = tmp_path / name / "a.pdf"
    assert parse_location("path", path.as_uri()) == path


@pytest.mark.parametrize("url", ["az://$web/out", "sftp://ann:a$BC%41x%2f@host/out"])
def test_parse_location_accepts_a_dollar_sign_in_a_password_or_an_azure_container(url):
    assert parse_location("path", url).geturl() == url


@pytest.mark.parametrize("argument", ["journal", "out_dir"])
def test_render_many_rejects_a_quoted_url_before_any_charge(
    client, tmp_path, monkeypatch, argument
):
    monkeypatch.chdir(tmp_path)
    locations = {"journal": "journal.db", "out_dir": "out", argument: f'"{URL}"'}
    with pytest.raises(pagr.PagrValueError, match=f"^{argument} "):
        client.render_many(INVOICE_ID, [sample_invoice()], key=lambda _: 1, **locations)
    assert client.get_documents().total == 0
    assert os.listdir(tmp_path) == []
