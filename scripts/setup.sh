#!/usr/bin/env bash
# Makes .venv with the versions in constraints.txt. Does nothing if it is up to date.
# PYTHON=/path/to/python chooses the interpreter of a new .venv.
set -euo pipefail
CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.."

fail() {
    echo "$1" >&2
    exit 1
}

is_recent() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

find_python() {
    local candidate candidates=(python3 python3.11 python3.12 python3.13 python3.14 python) found="none"
    if [[ -n ${PYTHON:-} ]]; then candidates=("$PYTHON"); fi
    for candidate in "${candidates[@]}"; do
        if is_recent "$candidate"; then
            echo "$candidate"
            return
        fi
        if [[ $found == none ]]; then found=$("$candidate" --version 2>&1) || found="none"; fi
    done
    fail "trash-env needs Python 3.11 or newer, and found $found. Install it, or set PYTHON to its path."
}

# The folder is part of the stamp because a virtual environment cannot be moved.
stamp=.venv/installed-from
wanted=$(pwd -P && cat pyproject.toml constraints.txt)
if is_recent .venv/bin/python && [[ -f $stamp && $(<"$stamp") == "$wanted" ]]; then exit; fi

if ! is_recent .venv/bin/python || [[ ! -f .venv/bin/pip ]] ||
    [[ -f $stamp && $(head -n 1 "$stamp") != "$(pwd -P)" ]]; then
    python=$(find_python)
    "$python" -m venv --clear .venv ||
        fail "$python could not make .venv. On Debian and Ubuntu, install the package python3-venv."
fi

echo "Installing into .venv. The first time takes a few minutes." >&2
.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]" >&2 ||
    fail "The installation failed; pip says why above. docs/start.md has the steps without pins."
echo "$wanted" >"$stamp"
