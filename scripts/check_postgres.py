"""Check exported SQL on a real PostgreSQL: `python scripts/check_postgres.py [MODELS]`.

It needs PostgreSQL's server programs and Hypothesis. The server is its own: it lives in a
temporary folder, listens only on a socket there, and is stopped at the end.
"""

import csv
import glob
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from itertools import chain, cycle, islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import minitrees as mt  # noqa: E402
from tests.output import shipping_models as shipping  # noqa: E402

TYPES = {bool: "boolean", int: "bigint", float: "double precision", str: "text"}


@contextmanager
def server():
    """Start a server, and give a function that runs SQL on it and returns what psql prints."""
    debian = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))  # not on the PATH there
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb:
        sys.exit("needs PostgreSQL's initdb, pg_ctl and psql")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    environment = {"PATH": os.environ["PATH"], "PGCLIENTENCODING": "UTF8"}

    def run(program, *arguments, script=""):
        command = [Path(initdb).resolve().with_name(program), *arguments]
        options = {"user": user, "cwd": folder, "env": environment, "capture_output": True}
        done = subprocess.run(command, input=script.encode(), **options)
        if done.returncode:
            sys.exit(f"{program} failed: {done.stderr.decode()[:2000]!r}")
        return done.stdout.decode()

    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        run(
            "initdb", "-D", "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"
        )
        settings = f"-c listen_addresses='' -k '{folder}' -c fsync=off"
        run("pg_ctl", "-D", "data", "-l", "log", "-o", settings, "-w", "start")
        psql = ["-h", folder, "-U", "tester", "-d", "postgres", "-XqAt", "-v", "ON_ERROR_STOP=1"]
        try:
            yield lambda script: run("psql", *psql, script=script)
        finally:
            run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")


def answers(psql, model, cases):
    """What the exported SQL gives for each case. The cases go in as CSV, and come out as JSON."""
    fields = model.schema_.fields
    columns = [f"{shipping.quoted(field.name)} {TYPES[column_type(field)]}, " for field in fields]
    rows = io.StringIO()
    csv.writer(rows).writerows([*(c[f.name] for f in fields), at] for at, c in enumerate(cases))
    script = (
        f"CREATE TEMPORARY TABLE cases ({''.join(columns)} place integer);\n"
        f"COPY cases FROM STDIN CSV;\n{rows.getvalue()}\\.\r\n"
        "SELECT json_agg(answer ORDER BY place)\n"
        f"FROM (SELECT place, {mt.export(model, 'sql')} AS answer FROM cases) AS answers;"
    )
    return json.loads(psql(script), parse_int=float)


def column_type(field):
    types = set(map(type, field.categories))
    return types.pop() if len(types) == 1 else float


def main(count=280):
    estimators = islice(cycle([*shipping.SINGLE, *shipping.ENSEMBLES]), count)
    fitted = (shipping.awkward_model(estimator, seed) for seed, estimator in enumerate(estimators))
    random = ((repr(model), model, shipping.probes(model, rows, 6)) for model, rows in fitted)
    models = checked = 0
    with server() as psql:
        for name, model, cases in chain(random, shipping.extreme_models()):
            if answers(psql, model, cases) != model.predict(cases):
                sys.exit(f"PostgreSQL disagrees with model {models}: {name}")
            models, checked = models + 1, checked + len(cases)
        version = psql("SHOW server_version").strip()
    print(f"PostgreSQL {version} agrees on {checked:,} cases of {models} models.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
