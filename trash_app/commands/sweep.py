"""`trash-env sweep`."""

from typing import Annotated

import typer


def sweep(
    config: Annotated[str, typer.Argument(help="A TOML sweep, or the name of a shipped one.")],
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Where results go; runs/sweep-NAME by default.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    workers: Annotated[str, typer.Option(metavar="N", help="Local processes; 0 for one a core.")] = "0",
) -> None:
    """Train a grid of settings times seeds. A rerun skips finished trials."""
    from pathlib import Path

    from trash_agents.extras import require
    from trash_agents.sweeps.summary import summarise
    from trash_agents.sweeps.trials import read_trials
    from trash_agents.sweeps.workers import run_locally, run_on_cluster
    from trash_agents.training.run_folder import RUNS, RunFolder
    from trash_agents.training.scoring import score_name, score_text
    from trash_app.console import plain, show_notices
    from trash_env.support.threads import thread_count

    show_notices()
    trials, processes = read_trials(config), thread_count(workers)
    require("train", "A sweep")
    folder = RunFolder(out or RUNS / f"sweep-{Path(config).stem}")
    failures = 0
    with folder.locked():
        waiting = [trial for trial in trials if trial.saved_score(folder.path) is None]
        print(
            f"{len(trials)} trials, of which {len(trials) - len(waiting)} are already finished.", flush=True
        )
        finished = run_on_cluster(waiting, scheduler) if scheduler else run_locally(waiting, processes)
        for number, (trial, result) in enumerate(finished, 1):
            if isinstance(result, BaseException):
                failures += 1
                ending = f"failed: {str(result) or type(result).__name__}"
            else:
                trial.save(folder.path, result)
                ending = f"done, in {trial.name}"
            print(
                plain(f"[{number}/{len(waiting)}] {trial.point}, seed {trial.recipe.seed}: {ending}"),
                flush=True,
            )
        rows = summarise(trials, folder.path)

    if rows:
        width = max(len("settings"), *(len(row.point) for row in rows))
        print(
            plain(
                f"{'settings':<{width}}  seeds  {score_name(rows[0].rules, trials[0].against)} (95% interval)"
            )
        )
        for row in rows:
            print(plain(f"{row.point:<{width}}  {row.seeds:>5}  {score_text(row.score, row.rules)}"))
        print(plain(f"Wrote results.csv and results.png in {folder.path}."))
    if failures:
        print(f"{failures} failed. Run the same command to try them again.")
        raise typer.Exit(1)
