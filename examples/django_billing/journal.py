"""Derives the journal's location from Django's `DATABASES` setting."""

from pathlib import Path
from urllib.parse import quote, urlencode

from django.db import connection


def get_journal_location() -> str | Path:
    database = connection.settings_dict
    if connection.vendor == "sqlite":
        # A SQLite journal needs its own file.
        return Path(database["NAME"]).with_suffix(".journal.db")
    if connection.vendor != "postgresql":
        raise ValueError(f"the journal needs SQLite or PostgreSQL, got {connection.vendor}")
    parameters = {
        name: value
        for name, value in database["OPTIONS"].items()
        if name.startswith("ssl") or name in ("options", "passfile", "service")
    } | {
        "host": database["HOST"],
        "port": database["PORT"],
        "dbname": database["NAME"],
        "user": database["USER"],
        "password": database["PASSWORD"],
    }
    query = urlencode({name: value for name, value in parameters.items() if value}, quote_via=quote)
    return f"postgresql://?{query}"
