"""What luck removal by a network costs and gains, on a sample of the cards and on every card."""

import time

import trash_agents
from trash_agents.evaluation.plan import Run
from trash_agents.evaluation.rotation import Analysis, Rotation
from trash_agents.values import value_function
from trash_env import Rules, make_rules
from trash_env.core.state import DEFAULT_MAX_TURNS

TABLES = (
    make_rules("classic", players=3),
    make_rules("school", players=5),
    make_rules("family", players=4),
    make_rules("locked", players=6),
    make_rules("family", players=3, reveal="in_place"),
)
DEALS = 300


def measure(rules: Rules, analysis: Analysis | None, deals: int) -> tuple[float, float]:
    """The seconds a deal, and the variance of its score for `hard` among `counter`s."""
    names = ["hard", *["counter"] * (rules.players - 1)]
    policies = [trash_agents.load(name, rules) for name in names]
    rotation = Rotation(rules, policies, names, 0, DEFAULT_MAX_TURNS)
    for count in (1, deals):  # the first compiles
        run = Run(range(count), range(0), None) if analysis else Run(range(0), range(count), None)
        started = time.process_time()
        played = rotation.play([run], analysis)
    scores = played.scores if played.luck_free is None else played.luck_free
    return (time.process_time() - started) / deals, float(scores[:, 0].var(ddof=1))


if __name__ == "__main__":
    print("| rules | sample: time | variance | every card: time | variance |\n|---|---|---|---|---|")
    for table in TABLES:
        raw_seconds, raw_variance = measure(table, None, 5 * DEALS)
        cells = [f"`{table}`"]
        for samples in (True, False):
            seconds, variance = measure(table, Analysis(value_function(table), None, samples), DEALS)
            cells += [f"{seconds / raw_seconds:.0f}", f"1/{raw_variance / variance:.0f}"]
        print(f"| {' | '.join(cells)} |", flush=True)
