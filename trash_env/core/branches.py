"""`trash_env.core.tree`, until its callers have changed over."""

from trash_env.core.tree import NO_CHILD as NO_BRANCH
from trash_env.core.tree import Children as Branches
from trash_env.core.tree import before_card
from trash_env.core.tree import children as branches
from trash_env.core.tree import step_to_node as step_to_stop

__all__ = ["NO_BRANCH", "Branches", "before_card", "branches", "step_to_stop"]
