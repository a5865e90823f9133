"""The rules in force, in words for a child. The browser and the terminal both show them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from trash_agents.advice import CARD_WORDS
from trash_env import Rules, make_rules
from trash_env.cards import JACK, JOKER
from trash_env.rules import PRESETS, assignments
from trash_env.support.settings import canonical

_NEXT_FIRST = {
    "winner": "Whoever finished first starts the next round.",
    "loser": "The player after the one who finished first starts the next round.",
    "rotate": "The players take turns to start a round.",
}


class Step(NamedTuple):
    topic: str
    title: str
    text: str


def listed(words: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def as_preset(rules: Rules, chosen: str | None) -> tuple[str, dict[str, Any]]:
    """As `Rules.as_preset`, but from the preset that was `chosen`, if that names one."""
    preset = canonical(chosen or "")
    if preset not in PRESETS:
        return rules.as_preset()
    players = {} if rules.players == 2 else {"players": rules.players}
    return preset, players | rules.differences(make_rules(preset, players=rules.players))


def title(rules: Rules, chosen: str | None) -> str:
    """As `str(rules)`, but from the preset that was `chosen`."""
    preset, changes = as_preset(rules, chosen)
    return f"{preset} ({', '.join(assignments(changes))})" if changes else preset


def goal(rules: Rules) -> str:
    """What a player who has never seen the game needs first."""
    return f"{_task(rules)}{', in any order' * (rules.layout > 1)}. {_aim(rules)}"


def steps(rules: Rules) -> list[Step]:
    found = [
        Step("goal", _task(rules), f"{'Any order will do. ' * (rules.layout > 1)}{_ending(rules)}"),
        Step("get", "Get a card", "Draw from the stock, or take the top discard if you can use it."),
        Step("place", "Put it in its slot", _placing(rules)),
        Step("discard", "No use? Your turn ends", _useless(rules)),
    ]
    if _wilds_fit(rules):
        stays = (
            "It stays there for good."
            if rules.locked_wilds
            else "If the real number turns up, the wild moves on."
        )
        heading = f"{_plural(rules.wild_ranks).capitalize()} are wild"
        found.insert(3, Step("wild", heading, f"A wild goes in any slot that is not yet filled. {stays}"))
    return found


def details(rules: Rules) -> list[str]:
    """The rules that the steps leave out. An option that can have no effect goes unsaid."""
    company, jokers = rules.players > 1, f" and {rules.copies[JOKER]} jokers" * rules.jokers
    one_slot = (rules.last_layout if rules.shrink else rules.layout) == 1
    fits = (
        f"is {'wild or ' * _wilds_fit(rules)}in its own slot" if rules.reveal == "in_place" else "fills a gap"
    )
    said = {
        f"You play with {counted(rules.decks, 'pack')} of cards{jokers}.": True,
        "No card is wild.": not rules.wild_ranks,
        "On your first turn of a round, pick up one of your own cards instead of drawing. "
        "If you fill that empty slot and have more to fill, you draw again.": rules.opening == "flip",
        "One card is turned up to start the discard pile.": rules.starter,
        "With just one slot, only a real ace will do.": rules.ace_finish and one_slot and rules.wild_ranks,
        "When somebody finishes, everyone else gets one last turn.": company and rules.last_turn,
        f"At the end of a round the hidden cards turn over. If every one {fits}"
        f"{', and no slot is empty' * (rules.opening == 'flip')}, that player has finished too.": (
            company and rules.reveal != "none"
        ),
        _NEXT_FIRST[rules.next_first]: company and _rounds(rules) > 1,
        f"When the stock runs out, the discards{', except the top one,' * rules.keep_top} "
        "are shuffled into a new one.": True,
    }
    return [sentence for sentence, applies in said.items() if applies]


def _rounds(rules: Rules) -> int:
    """How many layouts a player has to finish."""
    return rules.layout - rules.last_layout + 1 if rules.shrink else 1


def _wilds_fit(rules: Rules) -> bool:
    return bool(rules.wild_ranks) and not (rules.ace_finish and rules.layout == 1)


def _plural(ranks: Sequence[int]) -> str:
    return listed([f"{CARD_WORDS[rank]}s" for rank in ranks])


def _task(rules: Rules) -> str:
    if rules.layout == 1:
        return "Fill your one slot with an ace"
    task = f"fill your {rules.layout} slots with the cards from ace to {rules.layout}"
    return f"In the first round, {task}" if _rounds(rules) > 1 else task.capitalize()


def _aim(rules: Rules) -> str:
    rounds = _rounds(rules)
    if rules.players == 1:
        return f"Finish{f' {rounds} rounds' * (rounds > 1)} in as few turns as you can."
    if rounds > 1:
        return f"The first to finish {rounds} rounds wins the match."
    if rules.can_tie and not rules.shrink:
        return "Whoever finishes wins, and if another player finishes in the same round, it is a tie."
    return "The first to finish wins."


def _ending(rules: Rules) -> str:
    if _rounds(rules) == 1:
        return _aim(rules)
    shrinking = "Each time you finish, you have one slot fewer in the next round."
    shared = " A round counts for everyone who finishes in it." * rules.can_tie
    return f"{shrinking}{shared} {_aim(rules)}"


def _placing(rules: Rules) -> str:
    if rules.layout == 1:
        return "That finishes your layout."
    return "Pick up the card that lay there, and play that one too. Keep going!"


def _useless(rules: Rules) -> str:
    blanks = [rank for rank in range(JACK, JOKER) if rank not in rules.wild_ranks]
    never = [f"numbers above {rules.layout}"] * (rules.layout < JACK) + [
        f"{CARD_WORDS[rank]}s" for rank in blanks
    ]
    return "Discard a card that you cannot use." + (
        f" {listed(never).capitalize()} never fit." if never else ""
    )
