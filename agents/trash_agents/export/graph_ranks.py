"""The `ranks` encoding as a graph. Every export checks it against `trash_env.encoding`."""

import numpy as np

from trash_agents.export.graph import Node
from trash_env.cards import N_RANKS
from trash_env.encoding import RankEncoding
from trash_env.indexes import (
    AT_PHASE,
    AT_RESTOCK,
    AT_SEATS,
    AT_TOP,
    AT_UNSEEN,
    EMPTY,
    FACE_DOWN,
    FINISHED,
    FLIP_DUE,
    HOLDS_WILD,
    OPEN,
    PLAYING,
    SEAT_WIDTH,
    SIZE,
    STANDING,
    WILD,
)
from trash_env.rules import MAX_SLOTS


def graph_ranks(observations: Node, encoding: RankEncoding) -> tuple[Node, Node]:
    """The ranks' blocks, rows by ranks by features, and the rest."""
    concat = observations.graph.concat
    is_wild = (encoding.wild_bits >> np.arange(N_RANKS) & 1)[:, None]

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
        hidden / encoding.cards,
    ]
    for seat in range(encoding.players):
        start = AT_SEATS + seat * SEAT_WIDTH
        slots, size, standing = entries(start, MAX_SLOTS), entries(start + SIZE), entries(start + STANDING)
        is_open = slots.equals(FACE_DOWN) + slots.equals(EMPTY)
        holds_wild = slots.at_most(HOLDS_WILD).equals(HOLDS_WILD)
        uses = (is_open + holds_wild * (not encoding.locked_wilds)) * standing.equals(PLAYING)
        columns += [is_open, slots.equals(EMPTY), holds_wild, uses] if seat == 0 else [uses]
        takes_wilds = standing.equals(PLAYING) * (1 - size.equals(1) * encoding.ace_finish)
        rest += [
            ((uses * numbers).sum(1)[:, None] + hidden_wilds * takes_wilds) / hidden.at_least(1),
            entries(start + OPEN) / MAX_SLOTS,
            size / MAX_SLOTS,
            entries(start + FLIP_DUE),
            standing.equals(FINISHED),
        ]
    copies = numbers[:, :, None].at_most(encoding.copies).equals(np.arange(encoding.copies + 1))
    return concat([*(column[:, :, None] for column in columns), copies]), concat(rest)


def graph_inputs(observations: Node, encoding: RankEncoding | None) -> Node:
    """What a network on this encoding is given, rows by features. None stands for the raw observation."""
    if encoding is None:
        return observations
    blocks, rest = graph_ranks(observations, encoding)
    return observations.graph.concat([*(blocks[:, rank] for rank in range(MAX_SLOTS)), rest])
