"""The product's settings, on a data folder of the test process's own."""

import atexit
import os
import shutil
import tempfile

from tests.support.postgres import ON_POSTGRES, database_of

for _name in list(os.environ):
    if _name.startswith(("AGENTRUN_", "TYPESAFE_", "DATABASE_URL")) and "_TEST_" not in _name:
        del os.environ[_name]
os.environ["AGENTRUN_DATA_DIR"] = tempfile.mkdtemp(prefix="agentrun-tests-")
atexit.register(shutil.rmtree, os.environ["AGENTRUN_DATA_DIR"], ignore_errors=True)
if ON_POSTGRES:
    os.environ["DATABASE_URL"] = database_of(os.environ["AGENTRUN_DATA_DIR"])

from agentrun_web.settings import *  # noqa: E402, F403
from agentrun_web.settings import ALLOWED_HOSTS, DATA_DIR, DATABASES  # noqa: E402

if ON_POSTGRES:
    del os.environ["DATABASE_URL"]  # each process that a test starts has a database of its own
else:  # a file, since the writer's thread has a connection of its own
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
ALLOWED_HOSTS.append("testserver")
