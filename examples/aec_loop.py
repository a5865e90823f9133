"""PettingZoo's turn-based loop: a random player meets `greedy` in one match."""

import trash_agents
import trash_env

env = trash_env.env(rules="classic", render_mode="ansi")
env.reset(seed=0)
env.action_space("player_0").seed(0)
greedy = trash_agents.load("greedy", rules="classic")

# One player often acts several times in a row, so ask the env whose move it is.
for agent in env.agent_iter():
    seen, reward, terminated, truncated, _ = env.last()
    if terminated or truncated:
        print(f"{agent} gets {reward:+.0f}")
        action = None
    elif agent == "player_0":
        action = env.action_space(agent).sample(seen["action_mask"])
    else:
        action = greedy.act(seen["observation"][None], seen["action_mask"][None])[0]
    env.step(action)

print(env.render())
