"""A bot of your own, evaluated and marked.

From this folder, `trash-env evaluate own_bot:HighSlots counter --rules locked` does the same.
"""

import trash_agents


class HighSlots:
    """Takes every usable discard, and puts a wild on the highest open slot."""

    def act(self, observations, masks):
        # Action 0 draws, 1 takes and 2 to 11 are the slots, so this is the highest legal action.
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


if __name__ == "__main__":
    found = trash_agents.evaluate([HighSlots(), "counter"], "locked", matches=1000, seed=0)
    mine = found.players[0]
    for label, result in (("Wins", mine), ("Without luck", mine.luck_free)):
        low, high = result.ci95
        print(f"{label}: {result.win_rate:.2%} (95% interval {low:.2%} to {high:.2%})")
    print(found.verdict())
    print(f"Its choices give away {mine.marks.given_away:.2%} of a win a match. The costliest was here:")
    print(mine.marks.costliest[0].table)
