"""Real database engines. A server lives in a temporary folder, and listens only on a socket there.

Each engine is a context manager that gives `run(statements)`, the rows of the last statement.
"""

import glob
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

ACCOUNT = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # servers refuse root


def runner(cursor):
    def run(statement, rows=None):
        if rows is not None:
            return cursor.executemany(statement, rows)
        cursor.execute(statement)
        is_query = "SELECT" in statement
        return [tuple(row) for row in cursor.fetchall()] if is_query else None

    return run


@contextmanager
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield runner(connection.cursor())


@contextmanager
def newest_sqlite():
    with closing(pytest.importorskip("apsw").Connection(":memory:")) as connection:
        yield runner(connection.cursor())


@contextmanager
def duckdb():
    with pytest.importorskip("duckdb").connect(config={"threads": 1}) as connection:
        yield runner(connection)


@contextmanager
def server(prepare, start, connect):
    """Run the two commands in a new folder, and give a cursor once the server answers."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path must be short.
        if ACCOUNT:
            shutil.chown(folder, ACCOUNT)
        options = {"user": ACCOUNT, "cwd": folder, "env": {"PATH": os.environ["PATH"]}}
        subprocess.run(prepare(folder), check=True, capture_output=True, **options)
        with open(Path(folder, "log"), "w") as log:
            process = subprocess.Popen(start(folder), stdout=log, stderr=log, **options)
        try:
            for _ in range(600):
                try:
                    connection = connect(folder)
                    break
                except Exception:
                    assert process.poll() is None, Path(folder, "log").read_text()
                    time.sleep(0.1)
            with closing(connection):
                yield runner(connection.cursor())
        finally:
            process.terminate()
            process.wait()


def postgres():
    driver = pytest.importorskip("psycopg")
    debian = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))  # not on the PATH there
    initdb = debian[-1] if debian else shutil.which("initdb") or pytest.skip("needs PostgreSQL")
    program = Path(initdb).resolve().with_name("postgres")
    return server(
        lambda _: [
            initdb,
            *["-D", "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"],
        ],
        lambda folder: [program, "-D", "data", "-k", folder, "-F", "-c", "listen_addresses="],
        lambda folder: driver.connect(
            host=folder, user="tester", dbname="postgres", autocommit=True
        ),
    )


def mysql():
    driver = pytest.importorskip("pymysql")
    program = shutil.which("mysqld") or pytest.skip("needs MySQL's mysqld")

    def command(folder):
        quick = ["--innodb-flush-method=nosync", "--skip-log-bin", "--performance-schema=OFF"]
        return [program, "--no-defaults", f"--datadir={folder}/data", *quick]

    def connect(folder):
        connection = driver.connect(unix_socket=f"{folder}/socket", user="root", autocommit=True)
        connection.cursor().execute("CREATE DATABASE test")
        connection.select_db("test")
        return connection

    private = ["--skip-networking", "--mysqlx=OFF"]
    return server(
        lambda folder: [*command(folder), "--initialize-insecure"],
        lambda folder: [*command(folder), *private, f"--socket={folder}/socket"],
        connect,
    )
