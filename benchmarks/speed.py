"""Our speed beside the peers', in one run. Use a machine that is doing nothing else."""

import argparse
import os
import statistics
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
PEERS = HERE / ".peers"


class Comparison(NamedTuple):
    """`measured` and `beside` are command lines: FILE NAME CORES [ARGUMENT ...]."""

    group: str
    label: str
    measured: str
    beside: str


BATCH, PGX, CARTPOLE = "ours batch 1", "peers pgx_leduc 1", "ours cartpole 1"
COMPARISONS = (
    Comparison("batch", "`Batch`, 4,096 games, against Pgx Leduc", BATCH, PGX),
    Comparison("batch", "Gymnasium vector env, against Pgx Leduc", "ours vector 1", PGX),
    Comparison("single", "Gymnasium single env, against CartPole-v1", "ours single 1", CARTPOLE),
    Comparison("single", "`Game.step`, against CartPole-v1", "ours game 1", CARTPOLE),
    Comparison("aec", "AEC, against PettingZoo tictactoe", "ours aec 1", "peers tictactoe 1"),
    Comparison("aec", "AEC, against OpenSpiel crazy_eights", "ours aec 1", "peers crazy_eights 1"),
    Comparison("ppo", "MaskablePPO, against the same on PettingZoo Leduc", "ours ppo 1", "peers ppo_leduc 1"),
    *(
        Comparison(
            "hard",
            f"vector env, `locked` for {players}: opponent `hard` against `greedy`",
            f"ours vector 1 locked {players} hard",
            f"ours vector 1 locked {players} greedy",
        )
        for players in (2, 6)
    ),
    *(
        Comparison(
            "luck",
            f"precision, `{rules}` for {players}: luck removal against counting wins",
            f"ours precision 1 {rules} {players} luck_free {deals}",
            f"ours precision 1 {rules} {players} raw {5 * deals}",
        )
        for rules, players, deals in (("family", 4, 1000), ("locked", 6, 500))
    ),
    Comparison("evaluate", "`evaluate` (matches), against a loop", "ours evaluate 1", "ours bare_loop 1"),
    Comparison("threads", "`evaluate`, two threads against one", "ours evaluate 2 2", "ours evaluate 1"),
    Comparison(
        "threads",
        "`Batch`, 100,000 games, two threads against one",
        "ours batch_alone 2 100000 2",
        "ours batch_alone 1 100000 1",
    ),
    Comparison("scale", "`Batch`, 256 games against 4,096", f"{BATCH} 256", BATCH),
    Comparison("scale", "`Batch`, 100,000 games against 4,096", f"{BATCH} 100000", BATCH),
    Comparison("scale", "`Batch`, six players against two", f"{BATCH} 4096 6", BATCH),
    Comparison("start", "`quickstart.sh` (s), cold against warm", "quick_start cold", "quick_start warm"),
)


def peers_python() -> Path:
    """An environment with the peers, which also sees this one's packages, such as torch."""
    python = PEERS / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted, installed = HERE / "peers.txt", PEERS / "peers.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        venv.create(PEERS, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", wanted], check=True)
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(PEERS)}))
        (packages / "ours.pth").write_text(
            f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
        )
        installed.write_text(wanted.read_text())
    return python


def measure(command: str) -> float:
    file, *arguments = command.split()
    python = peers_python() if file == "peers" else Path(sys.executable)
    environment = os.environ | {"OMP_NUM_THREADS": "1", "JAX_PLATFORMS": "cpu"}
    printed = subprocess.check_output([python, HERE / f"{file}.py", *arguments], env=environment, text=True)
    return float(printed.splitlines()[-1])


def per_second(rates: list[float]) -> str:
    middle = statistics.median(rates)
    if middle < 1e3:
        return f"{middle:.3g}"
    return f"{middle / 1e6:.1f}M" if middle >= 1e6 else f"{middle / 1e3:.{int(middle < 1e5)}f}k"


def main() -> None:
    groups = sorted({each.group for each in COMPARISONS})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=groups)
    parser.add_argument("--rounds", type=int, default=3, help="each round runs every measure once")
    arguments = parser.parse_args()
    chosen = [each for each in COMPARISONS if each.group in arguments.only]
    rates: dict[str, list[float]] = {
        command: [] for each in chosen for command in (each.measured, each.beside)
    }
    for _ in range(arguments.rounds):
        for command, found in rates.items():
            found.append(measure(command))
    print("| comparison | a second | the other | ratio (lowest to highest) |\n|---|---|---|---|")
    for each in chosen:
        ours, theirs = rates[each.measured], rates[each.beside]
        ratios = [mine / other for mine, other in zip(ours, theirs, strict=True)]
        ratio = f"{statistics.median(ratios):.3g} ({min(ratios):.3g} to {max(ratios):.3g})"
        print(f"| {each.label} | {per_second(ours)} | {per_second(theirs)} | {ratio} |")


if __name__ == "__main__":
    main()
