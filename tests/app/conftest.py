import contextlib

import pytest
from browsing import DESKTOP, Player, chromium, new_context
from firefox import Firefox
from serving import serving


@pytest.fixture(scope="module", name="chromium")
def running_chromium():
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def firefox():
    with contextlib.closing(Firefox()) as running:
        yield running


@pytest.fixture
def engine():
    """`in_firefox_too` overrides this."""
    return "chromium"


@pytest.fixture
def sit_down(request, engine, tmp_path):
    """Starts a server with these rules, and opens its page with these options.

    The test fails on any error in the browser's console.
    """
    browser, players = request.getfixturevalue(engine), []
    with contextlib.ExitStack() as stack:

        def start(rules="classic", seed=1, device=DESKTOP, motion="reduce", options=None, **changes):
            address = stack.enter_context(serving(tmp_path, rules, seed, **changes))
            if engine == "firefox":
                context = browser.new_context(device, options or {})
            else:
                context = new_context(browser, device, motion, **(options or {}))
            players.append(Player(stack.enter_context(context), address))
            return players[-1]

        yield start
    assert [error for player in players for error in player.errors] == []
