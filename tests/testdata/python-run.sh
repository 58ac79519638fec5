#!/bin/sh
# The host command of TestRunBringsPython. It prints "name: value" lines.
for python in python '.my venv/bin/python'; do
	"$python" job.py >here
	srun "$python" job.py >there && cmp here there >&2 && echo "$python: same"
done
# These read files and libraries of the system that the lab lacks, or has in another version.
modules='import ctypes.util, os, in_home, on_path, pytz, cryptography.hazmat.backends.openssl as ssl
print(pytz.timezone("Europe/Oslo"), ssl.backend.openssl_version_text(), ctypes.util.find_library("expat"), open("/usr/share/python3/debian_defaults").read())
print(os.path.exists("/etc/ssl/certs/ca-certificates.crt"))'
'.my venv/bin/python' -c "$modules" >here
srun '.my venv/bin/python' -c "$modules" >there && cmp here there >&2 && echo "system modules: same"
echo "uv and conda: $(srun uv/bin/python -c 'import in_cache, in_conda; print("ran")')"
echo "own library: $(srun python -c 'import ctypes, sys; print(ctypes.CDLL(sys.prefix + "/module.so").ask())')"
echo "script: $(srun tool)"
echo "client: $(srun python -c 'import os; os.system("squeue -ho %N")')"
echo "writable: $(srun python -c 'import os, sys; print([p for p in [sys.prefix, sys.base_prefix] + sys.path[1:] if os.access(p, os.W_OK)])')"
echo "the lab's own: $(srun sh -c 'test -e /usr/bin/python3 || echo no python')"
