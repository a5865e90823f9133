"""`trash-env evaluate`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trash_app.options import JsonOption, RulesOption, SeedOption, SetOption, rule_options

if TYPE_CHECKING:
    from trash_agents import Evaluation

# By default, each of several pairings gets this fraction of what a single one would.
_BRIEF_LUCK_FREE = 1000  # where the regret of many matches says more than the luck of a few could
_SHARE_OF_SEVERAL = 5


def evaluate(
    players: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PLAYER]...",
            help="Bots, policy files, run folders or module:factory; or saved games (.json).",
        ),
    ] = None,
    rules: RulesOption = None,
    assignments: SetOption = None,
    matches: Annotated[
        str | None,
        typer.Option(
            "--matches", metavar="N", help="For each pairing: 10,000, or 2,000 if there are several."
        ),
    ] = None,
    precision: Annotated[
        str | None,
        typer.Option(
            "--precision",
            metavar="MARGIN",
            help="Play until each result is within this, such as 0.1%; --matches is then the most to play.",
        ),
    ] = None,
    seed: SeedOption = None,
    round_robin: Annotated[
        bool, typer.Option("--all", help="A round robin of the players named, or else of all the bots.")
    ] = False,
    luck_free_matches: Annotated[
        str | None,
        typer.Option(
            "--luck-free-matches",
            metavar="N",
            help="Take the luck out of N of the matches; by default, as many as take some seconds.",
        ),
    ] = None,
    values: Annotated[
        str | None,
        typer.Option(
            "--values",
            metavar="NAME|PATH",
            help="What measures the luck: exact, perfect, hard or a run; by default exact where solved.",
        ),
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Only count wins: no luck removal, no marks.")] = False,
    brief: Annotated[
        bool, typer.Option("--brief", help="For one player: its wins, and how close to perfect it is.")
    ] = False,
    threads: Annotated[str, typer.Option("--threads", metavar="N", help="0 uses every core.")] = "0",
    report: Annotated[
        str | None, typer.Option("--report", metavar="FILE.html", help="Also write a self-contained page.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Play the same deals with the seats rotated, and say who is stronger. Or mark saved games.

    Name one player for each seat. A single one meets every heuristic bot in turn; with none, hard does.
    """
    from trash_app.console import progress_bar, show_notices

    show_notices()
    import trash_agents
    from trash_agents.evaluation import plan
    from trash_agents.evaluation.lineups import lineups, resolved, rules_for, rules_seating
    from trash_agents.evaluation.regret import closeness
    from trash_agents.evaluation.review import is_record
    from trash_agents.solver import is_solved
    from trash_app.report.text import say, show, show_scores
    from trash_env import InputError
    from trash_env.core.seeds import checked_seed
    from trash_env.rules import MAX_PLAYERS
    from trash_env.support.settings import count_between

    named, options = players or [], rule_options(assignments)
    luck_flags = {"--luck-free-matches": luck_free_matches, "--values": values}
    if any(map(is_record, named)):
        flags = {"--rules": rules, "--set": assignments or None, "--matches": matches, "--seed": seed}
        flags |= {"--precision": precision, "--luck-free-matches": luck_free_matches, "--report": report}
        switches = ["--all"] * round_robin + ["--raw"] * raw + ["--threads"] * (threads not in ("0", "1"))
        switches += ["--brief"] * brief
        _mark_records(named, values, as_json, [flag for flag in flags if flags[flag] is not None] + switches)
        return
    if report is not None:
        from trash_app.report.page import check_destination, write_report

        check_destination(report)
    for flag, given in luck_flags.items():
        if raw and given is not None:
            raise InputError(f"--raw takes no luck out, so leave out either it or {flag}.")
    if brief and (len(named) > 1 or round_robin or as_json or raw):
        raise InputError("--brief is for one player, and goes with none of --all, --json and --raw.")
    read = dict(zip(named, resolved(named), strict=True))
    in_force = rules_for(list(read.values()), rules, options)
    has_closeness = brief and in_force.players == 2 and is_solved(in_force)
    if len(named) > 1 and not round_robin and in_force.players > 1:
        if len(named) > MAX_PLAYERS:
            raise InputError(f"A table seats at most {MAX_PLAYERS} players. Add --all for a round robin.")
        in_force = rules_seating([read[name] for name in named], rules, options)
    pairings = lineups(named, in_force, round_robin=round_robin)

    share = _SHARE_OF_SEVERAL if len(pairings) > 1 else 1
    margin = None if precision is None else plan.checked_precision(precision, in_force)
    count = plan.DEFAULT_MATCHES // share if margin is None else None
    if matches is not None:
        count = count_between(matches, 1, plan.MAX_MATCHES, "matches")
    analysed = plan.default_luck_free_matches(in_force, share, values) if margin is None else None
    if has_closeness and analysed:
        analysed = min(analysed, _BRIEF_LUCK_FREE)
    if luck_free_matches is not None:
        analysed = count_between(luck_free_matches, 1, plan.MAX_MATCHES, "luck-free-matches")
    deals_from = checked_seed(seed)
    if round_robin or in_force.players == 1:
        # A player that cannot play these rules should not wait for its turn to be refused.
        for each in read.values():
            trash_agents.load(each, in_force)

    found: list[Evaluation] = []
    with progress_bar("Playing") as progress:
        for lineup in pairings:
            found.append(
                trash_agents.evaluate(
                    [read.get(name, name) for name in lineup],
                    in_force,
                    count,
                    deals_from,
                    precision=margin,
                    threads=count_between(threads, 0, 1024, "threads"),
                    luck_free=not raw,
                    luck_free_matches=analysed,
                    values=values,
                    marks=not brief,
                    progress=lambda done: progress((len(found) + done) / len(pairings)),
                )
            )
    conclusion = None
    if has_closeness:
        name = found[0].players[0].name
        with progress_bar("Marking") as progress:
            player = trash_agents.load(read.get(name, name), in_force, deals_from)
            conclusion = closeness(player, name, in_force, deals_from, progress)
        say(conclusion)
        print()
    if as_json:
        _print_json([each.to_json() for each in found])
    else:
        (show_scores if brief else show)(found)
    if report is not None:
        switches = ["--all"] * round_robin + ["--brief"] * brief
        written = write_report(report, found, _command(named, found[0], switches, count, values), conclusion)
        say(f"Wrote {written}", stderr=True)


def _mark_records(paths: list[str], values: str | None, as_json: bool, other_flags: list[str]) -> None:
    from trash_agents.evaluation.review import is_record, mark_record
    from trash_app.report.text import show_record
    from trash_env import InputError

    if players := [path for path in paths if not is_record(path)]:
        raise InputError(f"Name either saved games (.json) or players such as {players[0]!r}, not both.")
    if other_flags:
        raise InputError(
            f"A saved game is marked as it was played, so leave out {' and '.join(other_flags)}."
        )
    marked = [(path, mark_record(path, values=values)) for path in paths]
    if as_json:
        _print_json([{"record": path} | marks.to_json() for path, marks in marked])
        return
    for number, (path, marks) in enumerate(marked):
        print(end="\n" * bool(number))
        show_record(path, marks)


def _print_json(results: list[dict[str, Any]]) -> None:
    print(json.dumps(results[0] if len(results) == 1 else {"results": results}))


def _command(
    players: list[str], found: "Evaluation", switches: list[str], matches: int | None, values: str | None
) -> str:
    """The command that plays the same matches again."""
    from trash_app.console import command_line
    from trash_env.rules import assignments

    preset, changes = found.rules.as_preset()
    words = ["evaluate", *switches, "--rules", preset]
    for assignment in assignments(changes):
        words += ["--set", assignment]
    flags = {"--matches": matches, "--seed": found.seed, "--precision": found.precision, "--values": values}
    if found.luck_free_matches and found.precision is None:
        flags["--luck-free-matches"] = found.luck_free_matches
    for flag, value in flags.items():
        words += [] if value is None else [flag, str(value)]
    words += ["--raw"] * (not found.luck_free_matches)
    return command_line(
        *words, *["--"] * any(name.startswith("-") for name in players), *players, program="trash-env"
    )
