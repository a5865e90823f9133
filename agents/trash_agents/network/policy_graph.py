"""A policy as a graph: what the ONNX file and the JavaScript file are both written from."""

from dataclasses import dataclass

from trash_agents.network import folding
from trash_agents.network.graph import Graph, Node
from trash_agents.network.graph_features import (
    GraphRules,
    graph_features,
    graph_inputs,
    graph_ranks,
    graph_score,
    rule_vector,
)
from trash_agents.network.graph_values import graph_turns_left, graph_winning_chance
from trash_agents.network.models import LookaheadNetwork, Mlp, RankNetwork
from trash_agents.network.players import LookaheadPolicy
from trash_agents.network.policy_file import PolicyFile, PolicyInfo
from trash_agents.network.values import NetworkValues
from trash_env.rules import MAX_DECKS, make_rules


@dataclass(frozen=True)
class PolicyGraph:
    info: PolicyInfo
    graph: Graph
    outputs: dict[str, Node]
    """`logits`, before the mask, and what a lookahead network foresees."""
    values: NetworkValues | None = None
    """What the output `winning_chance` or `turns_left` is made from."""


def network_graph(file: PolicyFile, players: int) -> PolicyGraph:
    """To `logits` and the round's `outcomes`. If the file takes the rules as an input, so does the graph."""
    graph, info = Graph(), file.info
    rules = GraphRules.of(graph.rules if info.table_sizes else rule_vector(info.rules))
    outputs = (_lookahead if info.architecture == "lookahead" else _encoded)(graph, file, players, rules)
    graph.keep_only(outputs.values())
    return PolicyGraph(info, graph, outputs)


def policy_graph(file: PolicyFile) -> PolicyGraph:
    """For the file's own rules alone: to `logits`, and `winning_chance` or a lone player's `turns_left`."""
    rules = file.info.rules
    found = network_graph(file := file.playing(rules), rules.players)
    graph, outputs = found.graph, found.outputs
    if (outcomes := outputs.pop("outcomes", None)) is None:
        return found
    values = NetworkValues(LookaheadPolicy(file, rules))
    name, of = (
        ("turns_left", graph_turns_left) if rules.players == 1 else ("winning_chance", graph_winning_chance)
    )
    outputs[name] = of(graph.observations, outcomes, rules, values)
    graph.keep_only(outputs.values())
    return PolicyGraph(file.info, graph, outputs, values)


def _encoded(graph: Graph, file: PolicyFile, players: int, rules: GraphRules) -> dict[str, Node]:
    info, weights = file.info, {name: graph.constant(each) for name, each in file.weights.items()}
    if info.table_sizes:
        weights = folding.on_ranks_alone(weights, info.architecture, rules.features)
    encoding = info.ranks(info.rules)
    if info.architecture == "mlp":
        inputs = graph_inputs(graph.observations, None if info.encoding == "raw" else encoding, rules)
        return {"logits": Mlp(graph, weights).logits(inputs, info.activations)}
    network, (blocks, rest) = (
        RankNetwork(graph, weights, players),
        graph_ranks(graph.observations, encoding, rules),
    )
    return {"logits": network.logits(blocks, network.summary(blocks, rest), info.activations[0])}


def _lookahead(graph: Graph, file: PolicyFile, players: int, rules: GraphRules) -> dict[str, Node]:
    if file.info.table_sizes:
        widest = make_rules(decks=MAX_DECKS)
        weights = folding.for_other_rules(file.weights, widest, widest, finishes=True)
        nodes = {name: graph.constant(each) for name, each in weights.items()}
        folded = folding.with_rules(nodes, rules.features[:, : folding.ROUND_FEATURES], players)
        network, spec = LookaheadNetwork(graph, folded), folding.LARGEST._replace(players=players)
    else:
        own, spec = file.lookahead_weights()
        network = LookaheadNetwork(graph, own)
    seats, slots = graph_features(graph.observations, spec, rules)
    trunk, score = network.trunk(seats), graph_score(graph.observations, players, rules)
    return {
        "logits": network.logits(seats[:, 0], trunk[:, 0], slots, score),
        "outcomes": network.lone_outcomes(trunk)
        if players == 1
        else network.round_outcomes(seats, trunk, rules.can_tie),
    }
