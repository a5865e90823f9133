#!/usr/bin/env bash
# Installs into .venv and runs the tests on every core.
# Arguments go to pytest, with paths counted from the checkout: ./run-tests.sh tests/env -k rules
set -euo pipefail
CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")"
bash scripts/setup.sh

export OMP_NUM_THREADS=1
# worksteal starts the workers far apart, so that they mostly compile different kernels and share the results.
exec .venv/bin/python -m pytest --numprocesses auto --maxprocesses 8 --dist worksteal "$@"
