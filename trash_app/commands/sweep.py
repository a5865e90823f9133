"""`trash-env sweep`."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

    from trash_agents.training.sweeps.summary import Summary
    from trash_agents.training.sweeps.workers import Finished

_MOST_DIFFERENCES_SHOWN = 10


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
    from trash_agents.training.recipe import give_notices
    from trash_agents.training.run_folder import RUNS, RunFolder
    from trash_agents.training.sweeps.resuming import as_begun
    from trash_agents.training.sweeps.summary import refuse_files_of_others, summarise
    from trash_agents.training.sweeps.trials import read_trials
    from trash_agents.training.sweeps.workers import run_locally, run_on_cluster
    from trash_app.console import plain, say, show_notices
    from trash_env.support.threads import thread_count

    show_notices()
    folder = RunFolder(out or RUNS / f"sweep-{Path(config).stem}")
    trials, processes = read_trials(config), thread_count(workers)
    require("train", "A sweep")
    if scheduler and workers != "0":
        give_notices(["--workers is ignored, because the cluster's own workers run the trials."])
    refuse_files_of_others(folder.path)
    with folder.locked():
        trials = as_begun(trials, folder.path)
        waiting = [trial for trial in trials if trial.saved_result(folder.path) is None]
        say(f"{len(trials)} trials, of which {len(trials) - len(waiting)} are already finished.")
        finished = run_on_cluster(waiting, scheduler) if scheduler else run_locally(waiting, processes)
        try:
            failures = _save_each(finished, len(waiting), folder.path)
        except KeyboardInterrupt:
            say("\nStopped. The same command runs the trials that are not finished.")
            raise typer.Exit(130) from None
        finally:
            finished.close()
        summary = summarise(trials, folder)

    if summary.settings:
        say("\n".join(map(plain, _lines(summary))))
    if summary.written:
        say(plain(f"Wrote {', '.join(summary.written)} in {folder.path}."))
    if failures:
        say(f"{failures} failed. Run the same command to try them again.")
    if failures or "results.csv" not in summary.written:
        raise typer.Exit(1)


def _save_each(finished: "Iterator[Finished]", count: int, out: "Path") -> int:
    """Save and announce each trial as it ends. Returns how many failed."""
    from trash_app.console import plain, say
    from trash_env.errors import InputError

    failures = 0
    for number, (trial, result) in enumerate(finished, 1):
        if not isinstance(result, BaseException):
            try:
                trial.save(out, result)
            except InputError as error:
                result = error
        ending = f"done, in {trial.name}"
        if isinstance(result, BaseException):
            failures += 1
            ending = f"failed: {str(result) or type(result).__name__}"
        say(plain(f"[{number}/{count}] {trial.point}, seed {trial.recipe.seed}: {ending}"))
    return failures


def _lines(summary: "Summary") -> "Iterator[str]":
    from trash_agents.training.scoring import score_text

    width = max(len("settings"), *(len(each.point) for each in summary.settings))
    yield f"{'settings':<{width}}  seeds  {summary.measure} (95% interval)"
    for each in summary.settings:
        ceiling = f"; perfect play wins {each.ceiling:.3%}" if each.ceiling else ""
        score = f"{score_text(each.score, each.rules)} under {each.rules}"
        yield f"{each.point:<{width}}  {len(each.results):>5}  {score}{ceiling}"
    for setting, baseline, found in summary.comparisons[:_MOST_DIFFERENCES_SHOWN]:
        scale, unit = (1, "turns") if setting.rules.players == 1 else (100, "points")
        mean, low, high = (f"{scale * figure:+.3f}" for figure in found.score)
        basis = f"paired by {found.paired_by}" if found.seeds > 1 else "for this one seed only"
        yield f"[{setting.point}] minus [{baseline.point}]: {mean} {unit} ({low} to {high}), {basis}"
    if (more := len(summary.comparisons) - _MOST_DIFFERENCES_SHOWN) > 0:
        yield f"{more} more are in differences.csv."
