"""A real server on a free port, in a thread of the test's own process."""

import contextlib
import threading

from trash_app.computers import Computers
from trash_app.web.routes import Api, make_app
from trash_app.web.server import listen, make_server
from trash_app.web.store import MAX_UNTOUCHED_DEALS, Store
from trash_env import make_rules


@contextlib.contextmanager
def serving(
    folder, rules="classic", seed=None, port=0, hard=None, limit=MAX_UNTOUCHED_DEALS, level=None, **options
):
    """Yields the server's address. With a seed, the nth match is dealt from `seed + n`."""
    with listen(port) as listener, contextlib.closing(Store(folder, limit)) as store:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        api = Api(store, Computers(hard), make_rules(rules, **options), level, seed=seed, preset=rules)
        server = make_server(make_app(api))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
