"""`trash-env evaluate`."""

import json
import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from trash_app.options import JsonOption, RulesOption, SeedOption, SetOption, rule_options

if TYPE_CHECKING:
    from trash_agents.evaluation import Evaluation
    from trash_env import Rules

# By default, each of several pairings gets this fraction of what a single one would.
_SHARE_OF_SEVERAL = 5


def evaluate(
    players: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PLAYER]...", help="Bots, policy files, run folders or module:factory."),
    ] = None,
    rules: RulesOption = None,
    assignments: SetOption = None,
    matches: Annotated[
        str | None,
        typer.Option(
            "--matches", metavar="N", help="For each pairing: 10,000, or 2,000 if there are several."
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
            help="Take the luck out of the first N matches; by default, as many as take some seconds.",
        ),
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Only count wins: no luck removal, no marks.")] = False,
    threads: Annotated[str, typer.Option("--threads", metavar="N", help="0 uses every core.")] = "1",
    report: Annotated[
        str | None, typer.Option("--report", metavar="FILE.html", help="Also write a self-contained page.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Play the same deals with the seats rotated, and say who is stronger.

    Name one player for each seat. A single one meets every heuristic bot in turn; with none, hard does.
    """
    from trash_app.console import progress_bar, show_notices

    show_notices()
    import trash_agents
    from trash_agents.evaluation.arena import DEFAULT_MATCHES, MAX_MATCHES, default_luck_free_matches
    from trash_agents.evaluation.schedule import lineups
    from trash_app.report.text import say, show
    from trash_env import InputError
    from trash_env.core.seeds import checked_seed
    from trash_env.support.settings import count_between

    if report is not None and not report.lower().endswith((".html", ".htm")):
        raise InputError(f"--report needs a name that ends in .html, not {report!r}.")
    if raw and luck_free_matches is not None:
        raise InputError("--raw takes no luck out, so leave out either it or --luck-free-matches.")
    named = players or []
    table = _table(named, rules, assignments or [], round_robin)
    tables = lineups(named, table, round_robin=round_robin)
    share = _SHARE_OF_SEVERAL if len(tables) > 1 else 1
    count = DEFAULT_MATCHES // share if matches is None else count_between(matches, 1, MAX_MATCHES, "matches")
    judged = default_luck_free_matches(table, share)
    if luck_free_matches is not None:
        judged = count_between(luck_free_matches, 1, MAX_MATCHES, "luck-free-matches")
    deals_from = checked_seed(seed)
    if round_robin or table.players == 1:
        # A mistyped name should not wait for its turn to be refused.
        for name in named:
            trash_agents.load(name, table)

    found: list[Evaluation] = []
    with progress_bar("Playing") as progress:
        for lineup in tables:
            found.append(
                trash_agents.evaluate(
                    lineup,
                    table,
                    count,
                    deals_from,
                    threads=count_between(threads, 0, 1024, "threads"),
                    luck_free=not raw,
                    luck_free_matches=judged,
                    progress=lambda done: progress((len(found) + done) / len(tables)),
                )
            )
    if as_json:
        print(
            json.dumps(found[0].to_json() if len(found) == 1 else {"results": [e.to_json() for e in found]})
        )
    else:
        show(found)
    if report is not None:
        from trash_app.report.page import write_report

        written = write_report(report, found, _command(named, found[0], round_robin))
        say(f"Wrote {written}", stderr=True)


def _table(players: list[str], rules: str | None, assignments: list[str], round_robin: bool) -> "Rules":
    """The rules asked for, or else those of the first policy file; and by default a seat for each player."""
    from trash_agents.loading import recorded_rules
    from trash_env import InputError, make_rules
    from trash_env.rules import MAX_PLAYERS, PRESETS
    from trash_env.support.files import read_toml
    from trash_env.support.settings import canonical

    options = rule_options(assignments)
    recorded = None if rules else next(filter(None, map(recorded_rules, players)), None)
    table = make_rules(recorded or rules or "classic", **options)
    in_file = read_toml(rules) if rules and canonical(rules) not in PRESETS else {}
    if recorded or round_robin or len(players) < 2 or "players" in {*options, *map(canonical, in_file)}:
        return table
    if len(players) > MAX_PLAYERS:
        raise InputError(f"A table seats at most {MAX_PLAYERS} players. Add --all for a round robin.")
    return make_rules(rules or "classic", **options, players=len(players))


def _command(players: list[str], found: "Evaluation", round_robin: bool) -> str:
    """The command that plays the same matches again."""
    from trash_env.rules import assignments

    preset, changes = found.rules.as_preset()
    words = ["trash-env", "evaluate", *["--all"] * round_robin, "--rules", preset]
    for assignment in assignments(changes):
        words += ["--set", assignment]
    words += ["--matches", str(found.matches), "--seed", str(found.seed)]
    words += ["--luck-free-matches", str(found.luck_free_matches)] if found.luck_free_matches else ["--raw"]
    return shlex.join([*words, *["--"] * any(name.startswith("-") for name in players), *players])
