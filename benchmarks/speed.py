"""Our speed beside the peers', in one run. Use a machine that is doing nothing else."""

import argparse
import contextlib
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
        "`Batch`, 65,536 games on two threads, against two processes",
        "ours batch_alone 2 65536 2",
        "ours two_processes 2 65536",
    ),
    Comparison(
        "reward",
        "vector env, `locked`: reward `luck_free` against `outcome`",
        "ours vector 1 locked 2 greedy luck_free",
        "ours vector 1 locked 2 greedy",
    ),
    Comparison(
        "trainer", "the default trainer, learning included, against CartPole-v1", "ours trainer 1", CARTPOLE
    ),
    *(
        Comparison(
            "lists",
            f"vector env, opponent `{opponent}`: 100 sets of rules against one",
            f"ours vector 1 100 2 {opponent}",
            f"ours vector 1 classic 2 {opponent}",
        )
        for opponent in ("counter", "hard")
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


def measure(command: str, python: Path) -> float:
    file, *arguments = command.split()
    python = peers_python() if file == "peers" else python
    environment = os.environ | {"OMP_NUM_THREADS": "1", "JAX_PLATFORMS": "cpu"}
    printed = subprocess.check_output([python, HERE / f"{file}.py", *arguments], env=environment, text=True)
    return float(printed.splitlines()[-1])


def per_second(rates: list[float]) -> str:
    middle = statistics.median(rates)
    if middle < 1e3:
        return f"{middle:.3g}"
    return f"{middle / 1e6:.1f}M" if middle >= 1e6 else f"{middle / 1e3:.{int(middle < 1e5)}f}k"


def ratio(rates: list[float], others: list[float]) -> str:
    ratios = [mine / other for mine, other in zip(rates, others, strict=True)]
    return f"{statistics.median(ratios):.3g} ({min(ratios):.3g} to {max(ratios):.3g})"


def main() -> None:
    groups = sorted({each.group for each in COMPARISONS})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=groups)
    parser.add_argument("--rounds", type=int, default=3, help="each round runs every measure once")
    parser.add_argument(
        "--beside", type=Path, metavar="CHECKOUT", help="also measure another one, in its .venv"
    )
    arguments = parser.parse_args()
    chosen = [each for each in COMPARISONS if each.group in arguments.only]
    ours: dict[str, list[float]] = {
        command: [] for each in chosen for command in (each.measured, each.beside)
    }
    theirs: dict[str, list[float]] = {command: [] for command in ours}
    for _ in range(arguments.rounds):
        for command, found in ours.items():
            found.append(measure(command, Path(sys.executable)))
            if command.startswith("peers") or command == CARTPOLE:
                theirs[command] = found
            elif arguments.beside:
                with contextlib.suppress(subprocess.CalledProcessError):  # it may lack a feature
                    theirs[command].append(measure(command, arguments.beside / ".venv/bin/python"))
    more = " the other checkout's ratio | our rate over its |" * bool(arguments.beside)
    print(f"| comparison | a second | the other | ratio (lowest to highest) |{more}")
    for each in chosen:
        measured, beside = ours[each.measured], ours[each.beside]
        cells = [each.label, per_second(measured), per_second(beside), ratio(measured, beside)]
        if theirs[each.measured]:
            cells += [
                ratio(theirs[each.measured], theirs[each.beside]),
                ratio(measured, theirs[each.measured]),
            ]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
