"""Prints what must be the same on the user's machine and in a job."""
import ctypes
import lzma  # Its library is not among those that slurmlab's own check loads.
import sqlite3
import ssl
import subprocess
import sys

import in_venv
import editable

print(sys.version, sys.executable, sys.prefix, in_venv.__file__, editable.__file__, len(lzma.compress(b"")))
print(ctypes.CDLL(None).abs(-3), sqlite3.connect(":memory:").execute("select sqlite_version()").fetchone(),
      ssl.OPENSSL_VERSION)
print(subprocess.check_output([sys.executable, "-c", "import sys; print(sys.prefix)"]))
