"""Parses a PostgreSQL URL, also as hosting providers and other drivers write it.

No error shows the URL. libpq's own errors quote it, so they are neither shown nor chained.
"""

import re
from typing import Any
from urllib.parse import unquote

import attrs
import psycopg
from psycopg.conninfo import conninfo_to_dict

from pagr._errors import PagrValueError
from pagr._redaction import clear_frames_on_error

# Unless the URL overrides them: detect a database that has gone within about 30 s.
_DEFAULTS: dict[str, Any] = {
    "fallback_application_name": "pagr",
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 30_000,
}
# They configure the connection pool or the statement cache of Prisma, Supabase or asyncpg.
_IGNORED_PARAMETERS = (
    "pgbouncer",
    "connection_limit",
    "pool_timeout",
    "statement_cache_size",
    "prepared_statement_cache_size",
    "supa",
)
_SSL_MODES = {"true": "require", "1": "require", "false": "disable", "0": "disable"}
# libpq ends the user and the password at the first `@` that precedes any `/`.
_URL_PARTS = re.compile(r"(postgresql://(?:[^@/]*@)?[^?]*)\??(.*)", re.DOTALL)
# Errors quote these settings. A typing mistake, or an unescaped `@` or `/`, moves the password
# into one of them, along with a character that is not valid there.
_INVALID_CHARACTERS = {"host": "[@=&]", "port": "[^0-9,]", "dbname": "[@=]", "user": "="}
_VARIABLE = re.compile(r"\$[{(]|\{\{|(?<=[/@:=])(?:\$[A-Z_]{2}\w*|\{\w+\})(?=[/@:?&]|$)")


@attrs.frozen(repr=False)
class PostgresSettings:
    # The keyword arguments of `psycopg.connect`.
    parameters: dict[str, Any]
    # The URL's `schema` parameter.
    schema: str | None

    @property
    def name(self) -> str:
        values = self.parameters
        address = ":".join(str(values[name]) for name in ("host", "port") if name in values)
        query = f"?schema={self.schema}" if self.schema else ""
        return f"postgresql://{address}/{values.get('dbname', '')}{query}"

    @property
    def selects_schema(self) -> bool:
        return bool(self.schema) or "search_path" in self.parameters.get("options", "")


def parse_url(name: str, url: str) -> PostgresSettings:
    """Return the settings in `url`, the argument `name`, or raise `PagrValueError`."""
    with clear_frames_on_error():
        return _parse_url(name, url)


def _parse_url(name: str, url: str) -> PostgresSettings:
    if _VARIABLE.search(url):
        raise PagrValueError(
            f"{name} contains an unexpanded variable, such as $NAME, ${{NAME}} or {{name}}. "
            "In a password, write $ as %24 and { as %7B"
        )
    match = _URL_PARTS.fullmatch(url)
    assert match is not None
    base, query = match.groups()
    libpq_names = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}
    schema = None
    pairs: list[str] = []
    for pair in filter(None, query.split("&")):
        parameter, _, value = pair.partition("=")
        if parameter == "schema":
            schema = unquote(value)
        elif parameter == "ssl":
            # First, so that an explicit `sslmode` overrides it.
            pairs.insert(0, f"sslmode={_SSL_MODES.get(value.lower(), value)}")
        elif parameter in libpq_names:
            pairs.append(pair)
        elif parameter not in _IGNORED_PARAMETERS:
            may_be_password = "@" in query or "password=" in query.partition(pair)[0]
            if may_be_password or not parameter.isidentifier():
                raise _build_syntax_error(name)
            raise PagrValueError(
                f"{name} has the URL parameter {parameter!r:.80}, which libpq does not support. "
                "Remove it, or use libpq's name for it"
            )
    parameters = _parse_with_libpq(f"{base}?{'&'.join(pairs)}")
    if parameters is None or "\0" in url or not (schema or "").isprintable():
        raise _build_syntax_error(name)
    for setting, pattern in _INVALID_CHARACTERS.items():
        if re.search(pattern, str(parameters.get(setting, ""))):
            raise _build_syntax_error(name)
    return PostgresSettings(_DEFAULTS | parameters | {"client_encoding": "UTF8"}, schema)


def _parse_with_libpq(url: str) -> dict[str, Any] | None:
    try:
        return conninfo_to_dict(url)
    except psycopg.Error, ValueError:
        return None


def _build_syntax_error(name: str) -> PagrValueError:
    return PagrValueError(
        f"{name} must be a URL like postgresql://user:password@host/name, "
        "with any @, / or % in the password written as %40, %2F or %25"
    )
