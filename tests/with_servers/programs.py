"""Starts PostgreSQL, PgBouncer and Redis for tests, each on a free port in its own directory."""

import contextlib
import glob
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import redis

USER, PASSWORD = "owner", "secret-of-the-owner"


def find_program(name):
    # Debian keeps these off a normal user's PATH.
    directories = [os.environ["PATH"], "/usr/sbin", *sorted(glob.glob("/usr/lib/postgresql/*/bin"))]
    program = shutil.which(name, path=os.pathsep.join(directories))
    assert program, f"{name} is not installed; .ci/run names its package"
    return program


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition was still false after {timeout} s"
        time.sleep(0.02)
    return result


def execute_sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


class Server:
    """A subclass has `prepare()`, which returns the command, and `is_ready()`."""

    stop_signal = signal.SIGTERM

    def __enter__(self):
        # Not under pytest's directory, which only its owner may enter.
        self.directory, self.port = Path(tempfile.mkdtemp(prefix="pagr-")), find_free_port()
        self._process, self._as_user = None, {}
        try:
            if os.geteuid() == 0:  # PostgreSQL and PgBouncer do not run as root.
                nobody = pwd.getpwnam("nobody")
                os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
                self._as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            self._command = self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.directory)

    def start(self):
        if self._process is None:
            self._process = self.spawn(self._command)
            wait_until(lambda: self._process.poll() is not None or self.is_ready())
            assert self._process.poll() is None, self.read_log()

    def stop(self):
        if self._process is not None:
            self._process.send_signal(self.stop_signal)
            self._process.wait()
            self._process = None

    def spawn(self, command):
        with open(self.directory / "log", "ab") as log:
            return subprocess.Popen(
                command, cwd=self.directory, env={}, stdout=log, stderr=log, **self._as_user
            )

    def write_file(self, name, text):
        (self.directory / name).write_text(text)
        (self.directory / name).chmod(0o644)

    def read_log(self):
        return (self.directory / "log").read_text()


class Database(Server):
    def build_url(self, database="postgres", login=f"{USER}:{PASSWORD}"):
        return f"postgresql://{login}@127.0.0.1:{self.port}/{database}"

    def is_ready(self):
        with contextlib.suppress(psycopg.OperationalError):
            return execute_sql(self.build_url(), "SELECT 1")
        return False


class Postgres(Database):
    # No clean shutdown: the next start recovers from the log, as after a crash.
    stop_signal = signal.SIGQUIT

    def prepare(self):
        assert self.spawn(self.build_setup_command()).wait() == 0, self.read_log()
        # Without fsync, a commit still outlives the server. Only the machine must not crash.
        settings = ["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off"]
        return [find_program("postgres"), "-D", "data", f"--port={self.port}", *settings]

    def build_setup_command(self):
        self.write_file("password", PASSWORD)
        options = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=scram-sha-256"]
        return [find_program("initdb"), "data", f"--username={USER}", "--pwfile=password", *options]

    def create_database(self, options=""):
        """Return its name."""
        name = f"test_{uuid.uuid4().hex}"
        execute_sql(self.build_url(), f"CREATE DATABASE {name} {options}")
        return name

    def create_journal(self):
        """Return the URL of an empty schema, which is much quicker to create than a database."""
        name = f"test_{uuid.uuid4().hex}"
        execute_sql(self.build_url(), f"CREATE SCHEMA {name}")
        return f"{self.build_url()}?options=-csearch_path%3D{name}"

    def configure(self, setting, value):
        url = self.build_url()
        execute_sql(url, f"ALTER SYSTEM SET {setting} = '{value}'")
        execute_sql(url, "SELECT pg_reload_conf()")
        wait_until(lambda: execute_sql(url, f"SHOW {setting}") == [(value,)])


class Replica(Postgres):
    """A streaming standby."""

    def __init__(self, primary):
        self._primary = primary

    def build_setup_command(self):
        options = ["--pgdata=data", "--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
        return [find_program("pg_basebackup"), f"--dbname={self._primary.build_url()}", *options]

    def stop_replication(self):
        """Catch up with the primary, and then receive nothing more."""
        ((position,),) = execute_sql(self._primary.build_url(), "SELECT pg_current_wal_flush_lsn()")
        url = self.build_url()
        wait_until(
            lambda: execute_sql(url, f"SELECT pg_last_wal_replay_lsn() >= '{position}'")[0][0]
        )
        self.configure("primary_conninfo", "")
        wait_until(lambda: not execute_sql(url, "SELECT 1 FROM pg_stat_wal_receiver"))

    def promote(self):
        assert execute_sql(self.build_url(), "SELECT pg_promote()") == [(True,)]


class PgBouncer(Database):
    """In transaction mode, with `pool_size` connections to each database for all its clients."""

    # Newer versions respond to SIGTERM by waiting for their clients.
    stop_signal = signal.SIGKILL

    def __init__(self, postgres, pool_size=2):
        self._postgres, self._pool_size = postgres, pool_size

    def prepare(self):
        self.write_file("users", f'"{USER}" "{PASSWORD}"\n')
        settings = [
            "[databases]",
            f"* = host=127.0.0.1 port={self._postgres.port}",
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = scram-sha-256",
            "auth_file = users",
            "pool_mode = transaction",
            f"default_pool_size = {self._pool_size}",
            "server_round_robin = 1",
        ]
        self.write_file("pgbouncer.ini", "\n".join(settings) + "\n")
        return [find_program("pgbouncer"), "pgbouncer.ini"]


class Redis(Server):
    def build_url(self):
        return f"redis://127.0.0.1:{self.port}"

    def prepare(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        return [find_program("redis-server"), *options]

    def is_ready(self):
        with contextlib.suppress(redis.ConnectionError), redis.from_url(self.build_url()) as client:
            return client.ping()
        return False
