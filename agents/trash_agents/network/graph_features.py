"""`features.py` and the `ranks` encoding as graphs. Every export checks them against the compiled ones."""

from typing import Any, NamedTuple

import numpy as np

from trash_agents.network.features import (
    LOW_STOCK,
    PHASE_COLUMNS,
    RANK_SCALE,
    SLOWNESS_SCALE,
    USEFUL_SCALE,
    WILD_SCALE,
    FeatureSpec,
)
from trash_agents.network.graph import Node
from trash_agents.network.ops import Tensor
from trash_env.cards import N_RANKS
from trash_env.encoding import RankEncoding, rule_features
from trash_env.indexes import (
    AT_PHASE,
    AT_PILE,
    AT_RESTOCK,
    AT_SEATS,
    AT_STOCK_TENS,
    AT_STOCK_UNITS,
    AT_TOP,
    AT_UNSEEN,
    AT_WINNER,
    EMPTY,
    FACE_DOWN,
    FAILED,
    FINISHED,
    FLIP_DUE,
    HOLDS_WILD,
    LIFTED_RESTOCK,
    OPEN,
    PLAYING,
    SEAT_WIDTH,
    SIZE,
    STANDING,
    TURN,
    WILD,
)
from trash_env.rules import MAX_PLAYERS, MAX_SLOTS, Rules
from trash_env.support.arrays import Floats


def rule_vector(rules: Rules) -> Floats:
    """One row with what a graph needs of the rules. `js/rules.js` makes it too."""
    spec = FeatureSpec.of(rules, sees_stock=True)
    numbers = spec.cards, spec.locked_wilds, spec.ace_finish, spec.last_layout, rules.can_tie
    return np.r_[numbers, spec.wilds >> np.arange(N_RANKS) & 1, rule_features(rules)][None].astype(np.float32)


class GraphRules(NamedTuple):
    """The parts of a `rule_vector`: constants, or nodes where the rules are an input of the graph."""

    cards: Tensor
    locked_wilds: Tensor
    ace_finish: Tensor
    last_layout: Tensor
    can_tie: Tensor
    is_wild: Tensor
    features: Tensor

    @staticmethod
    def of(vector: Tensor) -> "GraphRules":
        numbers = [vector[:, at : at + 1] for at in range(5)]
        return GraphRules._make([*numbers, vector[0, 5 : 5 + N_RANKS, None], vector[:, 5 + N_RANKS :]])


def graph_features(observations: Node, spec: FeatureSpec, rules: GraphRules) -> tuple[Node, Node]:
    """`seat_features` and `slot_features`, from float observations. `spec` gives only their shapes."""
    concat, players = observations.graph.concat, spec.players
    seat_numbers = np.arange(players)
    is_mover = (seat_numbers == 0)[:, None]
    is_wild = rules.is_wild

    def entry(at: int) -> Any:
        """Rows by 1 by 1."""
        return observations[:, None, at : at + 1]

    blocks = observations.take(
        (AT_SEATS + SEAT_WIDTH * seat_numbers[:, None] + np.arange(SEAT_WIDTH)).tolist(), 1
    )
    slots = blocks[:, :, :MAX_SLOTS]
    size, open_slots, flip_due, standing = (
        blocks[:, :, at : at + 1] for at in (SIZE, OPEN, FLIP_DUE, STANDING)
    )
    zero = size * 0

    empty = slots.equals(EMPTY)
    displaceable = slots.at_most(HOLDS_WILD).equals(HOLDS_WILD) * (1 - rules.locked_wilds)
    usable = (slots.equals(FACE_DOWN) + empty + displaceable) * standing.equals(PLAYING)
    previous, following = (
        usable.take(np.roll(seat_numbers, by).tolist(), 1) * (players > 1) for by in (1, -1)
    )

    unseen, restock = (observations[:, None, at : at + N_RANKS] for at in (AT_UNSEEN, AT_RESTOCK))
    copies = unseen + restock
    hidden = copies.sum(2)[:, :, None]
    slot_copies = copies[:, :, :MAX_SLOTS]
    bins = slot_copies[:, 0, :, None].at_most(spec.bins - 1).equals(np.arange(spec.bins))
    takes_wilds = 1 - size.equals(1) * rules.ace_finish
    wilds = (copies @ is_wild) * takes_wilds
    useful = (usable * slot_copies).sum(2)[:, :, None] + wilds
    on_offer = entry(AT_TOP).equals(np.arange(1, N_RANKS + 1)) * entry(AT_PHASE).equals(TURN)
    wild_on_top = (on_offer @ is_wild) * takes_wilds * is_mover
    phases = (entry(AT_PHASE).equals(np.arange(len(PHASE_COLUMNS))) @ PHASE_COLUMNS) * is_mover

    seats = concat(
        [
            useful * USEFUL_SCALE / hidden.at_least(1),
            wilds * WILD_SCALE / hidden.at_least(1),
            hidden / rules.cards + zero,
            open_slots / MAX_SLOTS,
            empty.sum(2)[:, :, None].at_most(1),
            flip_due,
            standing.equals(FINISHED),
            standing.equals(FAILED),
            entry(AT_WINNER).equals(seat_numbers[:, None] + 1),
            entry(AT_WINNER).at_most(1) + zero,
            zero + is_mover,
            wild_on_top,
            phases,
            zero + np.eye(players, MAX_PLAYERS),
            open_slots.equals(np.arange(MAX_SLOTS + 1)),
            *((ranks * RANK_SCALE) @ bins for ranks in (usable, usable * previous, usable * following)),
            (usable * usable[:, :1] * on_offer[:, :, :MAX_SLOTS]) @ bins,
        ]
    )
    if spec.sees_stock:
        pile = observations[:, None, AT_PILE:AT_RESTOCK]

        def total(counts: Node) -> Node:
            return counts.sum(2)[:, :, None]

        def useful_share(counts: Node) -> Node:
            among = total(usable * counts[:, :, :MAX_SLOTS]) + (counts @ is_wild) * takes_wilds
            return among * USEFUL_SCALE / total(counts).at_least(1)

        is_open = usable * (slots.equals(FACE_DOWN) + empty)
        stock, reshuffled = entry(AT_STOCK_TENS) * 10 + entry(AT_STOCK_UNITS), total(restock).at_most(1)
        low = ((zero + LOW_STOCK * players) / (stock + LOW_STOCK * players)).at_least(reshuffled)
        waiting = total(is_open / (slot_copies + wilds + 0.5)) * hidden
        of_stock = [
            stock / rules.cards + zero,
            low * low,
            reshuffled + zero,
            entry(AT_PHASE).equals(LIFTED_RESTOCK) + zero,
            useful_share(restock),
            useful_share(pile) * low,
            total(is_open * (pile + restock)[:, :, :MAX_SLOTS].equals(0)) * low * low * RANK_SCALE,
            total(is_open * slot_copies) * USEFUL_SCALE / hidden.at_least(1),
            waiting * 2 / (waiting + SLOWNESS_SCALE),
        ]
        seats = concat([seats, *of_stock])
    rivals = (usable * ~is_mover).sum(1)[:, :, None] / max(players - 1, 1)
    per_slot = concat([previous[:, 0, :, None], following[:, 0, :, None], rivals, empty[:, 0, :, None], bins])
    return seats, per_slot


def graph_score(observations: Node, players: int, rules: GraphRules) -> Node:
    """`score_features`, from float observations."""
    places = AT_SEATS + SIZE + SEAT_WIDTH * np.arange(players)
    sizes = observations.take(np.repeat(places, MAX_SLOTS).tolist(), 1)
    return (sizes - np.tile(np.arange(MAX_SLOTS), players) - rules.last_layout).at_least(0).at_most(1)


def graph_ranks(observations: Node, encoding: RankEncoding, rules: GraphRules) -> tuple[Node, Node]:
    """The ranks' blocks, rows by ranks by features, and the rest. `encoding` gives only their shapes."""
    concat = observations.graph.concat
    is_wild = rules.is_wild

    def entries(start: int, count: int = 1) -> Node:
        return observations[:, start : start + count]

    counts = (entries(AT_UNSEEN, N_RANKS) + entries(AT_RESTOCK, N_RANKS)).at_least(0)
    numbers, hidden, hidden_wilds = counts[:, :MAX_SLOTS], counts.sum(1)[:, None], counts @ is_wild
    on_top = entries(AT_TOP).equals(np.arange(1, N_RANKS + 1))
    columns = [on_top[:, :MAX_SLOTS]]
    rest = [
        entries(AT_PHASE).equals(np.arange(WILD + 1)),
        on_top @ is_wild,
        hidden_wilds / hidden.at_least(1),
        hidden / rules.cards,
    ]
    for seat in range(encoding.players):
        start = AT_SEATS + seat * SEAT_WIDTH
        slots, size, standing = entries(start, MAX_SLOTS), entries(start + SIZE), entries(start + STANDING)
        is_open = slots.equals(FACE_DOWN) + slots.equals(EMPTY)
        holds_wild = slots.at_most(HOLDS_WILD).equals(HOLDS_WILD)
        uses = (is_open + holds_wild * (1 - rules.locked_wilds)) * standing.equals(PLAYING)
        columns += [is_open, slots.equals(EMPTY), holds_wild, uses] if seat == 0 else [uses]
        takes_wilds = standing.equals(PLAYING) * (1 - size.equals(1) * rules.ace_finish)
        rest += [
            ((uses * numbers).sum(1)[:, None] + hidden_wilds * takes_wilds) / hidden.at_least(1),
            entries(start + OPEN) / MAX_SLOTS,
            size / MAX_SLOTS,
            entries(start + FLIP_DUE),
            standing.equals(FINISHED),
        ]
    copies = numbers[:, :, None].at_most(encoding.copies).equals(np.arange(encoding.copies + 1))
    return concat([*(column[:, :, None] for column in columns), copies]), concat(rest)


def graph_inputs(observations: Node, encoding: RankEncoding | None, rules: GraphRules) -> Node:
    """What a network on this encoding is given, rows by features. None stands for the raw observation."""
    if encoding is None:
        return observations
    blocks, rest = graph_ranks(observations, encoding, rules)
    return observations.graph.concat([*(blocks[:, rank] for rank in range(MAX_SLOTS)), rest])
