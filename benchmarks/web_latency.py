"""How quickly `trash-env play` answers a move while many matches are open.

A real server runs in its own process and keeps its matches on disk. The matches take turns, and a second
connection asks for the winning chances all the while, as the page's meter does.
"""

import argparse
import http.client
import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from typing import Any
from urllib.parse import urlsplit

import numpy as np

TARGET_MS = 20
TABLES = (("classic", 2), ("classic", 2), ("family", 3), ("school", 4), ("classic", 6))
METER_PAUSE_SECONDS = 0.2
UNDO_EVERY = 50

State = dict[str, Any]


class Page:
    """One keep-alive connection."""

    def __init__(self, address: str) -> None:
        self._connection = http.client.HTTPConnection(urlsplit(address).netloc)

    def ask(self, path: str, body: State | None = None) -> State:
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self._connection.request(method, f"/api/{path}", data, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        answer: State = json.load(response)
        if response.status >= 400:
            raise SystemExit(f"{path}: {answer['error']}")
        return answer

    def deal(self, index: int) -> State:
        preset, players = TABLES[index % len(TABLES)]
        seats = [{"name": f"Seat {seat}", "player": "hard" if seat else "person"} for seat in range(players)]
        return self.ask("matches", {"rules": {"preset": preset, "players": players}, "seats": seats})


def measure(address: str, matches: int, moves: int) -> dict[str, list[float]]:
    """Milliseconds for each request, by its kind."""
    page = Page(address)
    states = [page.deal(index) for index in range(matches)]
    for state in states[: len(TABLES)]:
        while not page.ask(f"matches/{state['id']}/chances"):
            time.sleep(METER_PAUSE_SECONDS)
    done = threading.Event()
    meter = threading.Thread(target=run_meter, args=(Page(address), states, done), daemon=True)
    meter.start()
    times: dict[str, list[float]] = {"move": [], "advance": [], "undo": []}
    for count in range(moves):
        index = count % matches
        if not states[index]["legal"]:
            states[index] = page.deal(index)
        state = states[index]
        kind, body = "advance", {"revision": state["revision"]}
        if state["can_undo"] and state["revision"] % UNDO_EVERY == 0:
            kind = "undo"
        elif state["view"]["seat"] == 0:
            kind, body = "move", body | {"move": state["legal"][-1]}
        start = time.perf_counter()
        states[index] = page.ask(f"matches/{state['id']}/{kind}", body)
        times[kind].append(1000 * (time.perf_counter() - start))
    done.set()
    meter.join()
    return times


def run_meter(page: Page, states: list[State], done: threading.Event) -> None:
    for index in itertools.cycle(range(len(states))):
        if done.wait(METER_PAUSE_SECONDS):
            return
        page.ask(f"matches/{states[index]['id']}/chances")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=50)
    parser.add_argument("--moves", type=int, default=20_000)
    arguments = parser.parse_args()
    command = [sys.executable, "-m", "trash_app", "play", "--no-browser", "--port", "0", "--seed", "0"]
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"TRASH_ENV_DATA_DIR": folder}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                address = next(word for word in server.stdout.readline().split() if word.startswith("http"))
                times = measure(address, arguments.matches, arguments.moves)
            finally:
                server.terminate()
    rows = {
        "a person's move": times["move"],
        "a computer's move": times["advance"],
        "undo": times["undo"],
        "all": list(itertools.chain(*times.values())),
    }
    print(f"{arguments.matches} matches open. Milliseconds from request to parsed answer:")
    print(f"{'':<18}{'count':>8}{'median':>8}{'99%':>8}{'max':>8}")
    for name, values in rows.items():
        if values:
            figures = "".join(f"{figure:>8.1f}" for figure in np.percentile(values, [50, 99, 100]))
            print(f"{name:<18}{len(values):>8}{figures}")
    if np.percentile(rows["all"], 99) > TARGET_MS:
        raise SystemExit(f"The 99th percentile is above the target of {TARGET_MS} ms.")


if __name__ == "__main__":
    main()
