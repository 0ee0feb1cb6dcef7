import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import pytest
from export.engines import ZONE, on_duckdb, on_postgresql, on_sqlite


@pytest.fixture(scope="session")
def postgresql():
    """A connection to a server of our own, which listens only on a socket in its temporary folder."""
    psycopg = pytest.importorskip("psycopg")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None or os.name != "posix":
        pytest.skip("PostgreSQL is absent")
    programs = Path(initdb).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        run = partial(subprocess.run, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        run([programs / "initdb", "-D", "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"])
        settings = f"-F -k '{folder}' -c listen_addresses='' -c jit=off -c timezone={ZONE}"
        run([programs / "pg_ctl", "start", "-D", "data", "-l", "log", "-o", settings])
        try:
            with psycopg.connect(host=folder, user="tester", dbname="postgres", autocommit=True) as connection:
                yield connection
        finally:
            run([programs / "pg_ctl", "stop", "-D", "data", "-m", "immediate"])


@pytest.fixture(params=["sqlite", "duckdb", "postgresql", "python", "onnxruntime", "onnx.reference"])
def engine(request):
    """A name and, for a database, the function that runs expressions over rows."""
    if request.param == "postgresql":
        return request.param, partial(on_postgresql, request.getfixturevalue("postgresql"))
    return request.param, {"sqlite": on_sqlite, "duckdb": on_duckdb}.get(request.param)
