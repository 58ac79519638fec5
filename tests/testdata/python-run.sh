#!/bin/sh
# The host command of TestRunBringsPython. It prints "name: value" lines.
for python in python '.my venv/bin/python'; do
	"$python" job.py >here
	srun "$python" job.py >there && cmp here there >&2 && echo "$python: same"
done
echo "script: $(srun tool)"
echo "client: $(srun python -c 'import os; os.system("squeue -ho %N")')"
echo "writable: $(srun python -c 'import os, sys; print([p for p in [sys.prefix, sys.base_prefix] + sys.path[1:] if os.access(p, os.W_OK)])')"
echo "the lab's own: $(srun sh -c 'test -e /usr/bin/python3 || echo no python')"
