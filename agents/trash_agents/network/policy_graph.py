"""A policy as a graph: what the ONNX file and the JavaScript file are both written from."""

from dataclasses import dataclass

from trash_agents.network.graph import Graph, Node
from trash_agents.network.graph_features import graph_features, graph_inputs, graph_ranks, graph_score
from trash_agents.network.graph_values import graph_turns_left, graph_winning_chance
from trash_agents.network.models import LookaheadNetwork, Mlp, RankNetwork
from trash_agents.network.players import LookaheadPolicy
from trash_agents.network.policy_file import PolicyFile, PolicyInfo
from trash_agents.network.values import NetworkValues


@dataclass(frozen=True)
class PolicyGraph:
    info: PolicyInfo
    graph: Graph
    outputs: dict[str, Node]
    """`logits`, before the mask; and with values, `winning_chance`, or `turns_left` for a lone player."""
    values: NetworkValues | None
    """What the second output is made from, if the policy has values."""


def policy_graph(file: PolicyFile) -> PolicyGraph:
    file = file.playing(file.info.rules)
    graph, rules = Graph(), file.info.rules
    outputs, values = {"logits": graph_logits(graph.observations, file)}, None
    if file.info.architecture == "lookahead":
        values = NetworkValues(LookaheadPolicy(file, rules))
        weights, spec = file.lookahead_weights()
        network, (seats, _) = LookaheadNetwork(graph, weights), graph_features(graph.observations, spec)
        trunk = network.trunk(seats)
        if rules.players == 1:
            outcomes = network.lone_outcomes(trunk)
            outputs["turns_left"] = graph_turns_left(graph.observations, outcomes, rules, values)
        else:
            outcomes = network.round_outcomes(seats, trunk, float(rules.can_tie))
            outputs["winning_chance"] = graph_winning_chance(graph.observations, outcomes, rules, values)
    graph.keep_only(outputs.values())
    return PolicyGraph(file.info, graph, outputs, values)


def graph_logits(observations: Node, file: PolicyFile) -> Node:
    """Rows by actions, from raw observations. Each architecture has its branch here, and nowhere else."""
    graph, info = observations.graph, file.info
    if info.architecture == "mlp":
        inputs = graph_inputs(observations, info.ranks(info.rules) if info.encoding == "ranks" else None)
        return Mlp(graph, file.weights).logits(inputs, info.activations)
    if info.architecture == "rank":
        ranks = RankNetwork(graph, file.weights, info.rules.players)
        blocks, rest = graph_ranks(observations, info.ranks(info.rules))
        return ranks.logits(blocks, ranks.summary(blocks, rest), info.activations[0])
    weights, spec = file.lookahead_weights()
    network, (seats, slots) = LookaheadNetwork(graph, weights), graph_features(observations, spec)
    return network.logits(seats[:, 0], network.trunk(seats)[:, 0], slots, graph_score(observations, spec))
