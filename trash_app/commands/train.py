"""`trash-env train`."""

from typing import Annotated

import typer

from trash_app.options import RulesOption, SeedOption, SetOption


def train(
    config: Annotated[
        str | None, typer.Argument(help="A TOML recipe or a shipped one's name; classic by default.")
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="The run folder; runs/NAME by default.")
    ] = None,
    seed: SeedOption = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the folder's last checkpoint.")
    ] = False,
    rules: RulesOption = None,
    assignments: SetOption = None,
    brief: Annotated[
        bool, typer.Option("--brief", help="Measure no learning curve, and suggest no next command.")
    ] = False,
) -> None:
    """Train a policy from a recipe."""
    from trash_agents.solver.ceilings import ceiling_against
    from trash_agents.training.launch import plan_run, run_plan
    from trash_agents.training.recipe import give_notices
    from trash_agents.training.scoring import Score, score_name, score_text
    from trash_app.console import command_line, plain, progress_bar, say, show_notices
    from trash_env.support.settings import canonical, parse_assignments

    show_notices()
    flags = {key: value for key, value in (("rules", rules), ("seed", seed)) if value is not None}
    changes = parse_assignments(assignments or [])
    give_notices(f"--set {key} is ignored, because --{key} is given too." for key in flags if key in changes)
    section = changes.get("progress", {})
    if brief and isinstance(section, dict):
        changes["progress"] = {"points": 0} | section
    plan = plan_run(config, out, changes | flags, resume)
    recipe, folder = plan.recipe, plan.folder.path
    doing = "Resuming" if plan.resumes else "Training"
    others = f" and {len(recipe.rule_weights()) - 1:,} more rules" * bool(recipe.rule_list)
    say(plain(f"{doing} {folder}: {recipe.rules}{others}, {recipe.trainer} trainer, {recipe.steps:,} steps."))
    try:
        with progress_bar("Training") as on_progress:
            history = run_plan(plan, on_progress)
    except KeyboardInterrupt:
        if plan.folder.has_run():
            say("\nStopped. To go on from the last checkpoint:")
            say(f"  {command_line('train', '--out', folder, '--resume')}")
        raise typer.Exit(130) from None

    if history.points:
        measure = score_name(recipe.rules, recipe.progress.against)
        measure += f" under {recipe.rules}" * bool(others)
        say(plain(f"{'steps':>12} {'seconds':>8}  {measure} (95% interval)"))
    for point in history.points:
        score = score_text(Score(*(point[key] for key in Score._fields)), recipe.rules)
        say(f"{point['steps']:>12,} {point['seconds']:>8.1f}  {score}")
    if history.points and (ceiling := ceiling_against(canonical(recipe.progress.against), recipe.rules)):
        say(ceiling)
    say(f"Done after {history.seconds:.0f} s of training." + " Next:" * (not brief))
    if brief:
        return
    say(f"  {command_line('evaluate', folder)}")
    say(f"  {command_line('export', folder, '--out', folder / 'hard.mjs')}")
    say(f"  {command_line('play', '--hard', folder)}")
