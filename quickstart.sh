#!/usr/bin/env bash
# Installs into .venv, trains an agent, evaluates it against the heuristic bots and exports it.
set -euo pipefail

usage="Usage: ./quickstart.sh [RECIPE], where RECIPE is a name in configs/ or a TOML file; classic by default."
case ${1:-} in -h | --help) echo "$usage" && exit ;; esac
if (($# > 1)); then echo "$usage" >&2 && exit 2; fi

recipe=${1:-classic}
root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
bash "$root/scripts/setup.sh"
trash_env=$root/.venv/bin/trash-env

# Inside the checkout a short path is easier to read, and to paste.
if [[ . -ef $root ]]; then runs=runs; else runs=$root/runs; fi
name=$(basename -- "$recipe" .toml)
run=$runs/$name
for ((number = 2; ; number++)); do
    [[ -e $run ]] || break
    run=$runs/$name-$number
done

# A spare core compiles what evaluation needs while the first one trains.
if (($(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN) > 1)); then
    "$trash_env" evaluate greedy --brief --matches 2 --set layout=1 >/dev/null 2>&1 &
fi

echo "== Train"
"$trash_env" train --brief --out "$run" -- "$recipe"
wait
printf '\n== Evaluate\n'
"$trash_env" evaluate --brief "$run"
printf '\n== Export\n'
"$trash_env" export "$run" --out "$run/hard.safetensors"
