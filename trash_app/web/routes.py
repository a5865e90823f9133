"""What the page can ask for.

A match is read and changed only on the event loop, and never across an `await`, so it needs no lock.
"""

import copy
import functools
import itertools
import json
import mimetypes
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field, StrictBool, StrictInt
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from trash_app.computers import Computers
from trash_app.web import refusals
from trash_app.web.coach import Coach, Question, chances, hint, review
from trash_app.web.guards import OwnPageOnly, json_body, raw_body
from trash_app.web.match import MAX_SEAT_NAME, PERSON, Match, Player, Stale, distinct_names, rules_shown
from trash_app.web.refusals import Explained, explained
from trash_app.web.store import Missing, Store
from trash_env import Event, Game, InputError, Policy, Rules, make_rules
from trash_env.core.seeds import MAX_SEED
from trash_env.formats.record import InlineRules, Record
from trash_env.rules import MAX_PLAYERS, PRESETS
from trash_env.support.files import parse_json
from trash_env.support.settings import Settings

STATIC = Path(__file__).with_name("static")
MAX_REQUEST_BYTES = 10_000
MAX_RECORD_BYTES = 1_000_000


def _readable(name: str) -> str:
    if not name.strip():
        raise InputError("a name cannot be blank.")
    return " ".join(name.split())


class _Seat(Settings):
    name: Annotated[str, Field(max_length=MAX_SEAT_NAME), AfterValidator(_readable)]
    player: Player


class _NewMatch(Settings):
    rules: InlineRules
    seats: tuple[_Seat, ...] = Field(max_length=MAX_PLAYERS)
    automatic: StrictBool = False


class _Change(Settings):
    revision: StrictInt


class _Move(_Change):
    move: StrictInt


class _Seek(_Change):
    position: StrictInt = 0


class _Level(_Change):
    level: Literal["easy", "medium", "hard"]


Body = TypeVar("Body", bound=Settings)


class Api:
    """A new page starts with `rules`, which change `preset`, and `level`. The nth match gets `seed + n`."""

    def __init__(
        self,
        store: Store,
        computers: Computers,
        rules: Rules,
        level: str | None = None,
        seed: int | None = None,
        preset: str | None = None,
    ) -> None:
        self._store, self._computers, self._level = store, computers, level
        self._rules_shown = rules_shown(rules, preset)
        self._seeds = None if seed is None else itertools.count(seed)
        self._coach = Coach()
        # Lets a browser take `level` as chosen once, and not again at each reload.
        self._launch = secrets.token_hex(8)

    async def setup(self, _: Request) -> Response:
        return _json(
            {
                **self._rules_shown,
                "presets": {name: make_rules(name).model_dump(mode="json") for name in PRESETS},
                "level": self._level,
                "launch": self._launch,
                "hard_name": self._computers.hard_player.name,
                "on_disk": self._store.on_disk,
                "max_record_bytes": MAX_RECORD_BYTES,
                "max_name_length": MAX_SEAT_NAME,
            }
        )

    async def matches(self, _: Request) -> Response:
        return _json({"matches": self._store.summaries()})

    async def new_match(self, request: Request) -> Response:
        body = await json_body(request, MAX_REQUEST_BYTES)
        with explained(refusals.about_rules):
            asked = _NewMatch.parse(body)
        if len(asked.seats) != asked.rules.players:
            raise InputError(f"The rules are for {asked.rules.players} seats, not {len(asked.seats)}.")
        players = tuple(seat.player for seat in asked.seats)
        for level in set(players) - {PERSON}:
            await self._policy(level, asked.rules)
        seed = None if self._seeds is None else next(self._seeds) & MAX_SEED
        game = Game(asked.rules, seed, names=distinct_names([seat.name for seat in asked.seats], players))
        return self._added(Match(game, players, _preset_in(body), asked.automatic))

    async def new_replay(self, request: Request) -> Response:
        data = await raw_body(request, MAX_RECORD_BYTES, "the record")
        with explained(refusals.about_unreadable(data)):
            record = parse_json(data, "the record")
        with explained(refusals.about_record(record)):
            return self._added(await run_in_threadpool(Match.replaying, record, _preset_in(record)))

    async def replay(self, request: Request) -> Response:
        """A replay of a kept match. Its record stays here, because JavaScript would round a large seed."""
        asked = await _body(request, _Seek)
        match_id, match = request.path_params["id"], self._match(request)
        if match.is_replay:
            return self._change(request, asked, lambda replay: replay.seek(asked.position))
        replay = await run_in_threadpool(Match.replaying, match.record(), match.preset, match.players)
        replay.seek(asked.position)
        return self._added(replay, replay_of=match_id)

    async def delete(self, request: Request) -> Response:
        await json_body(request, MAX_REQUEST_BYTES)
        self._store.delete(request.path_params["id"])
        return _json({})

    async def show(self, request: Request) -> Response:
        match = self._match(request)
        match.note_hard(self._computers.hard_player)
        return self._shown(request.path_params["id"], match, [])

    async def move(self, request: Request) -> Response:
        asked = await _body(request, _Move)
        return self._change(request, asked, lambda match: match.move(asked.move))

    async def advance(self, request: Request) -> Response:
        asked = await _body(request, _Change)
        now = self._match(request)
        now.expect(asked.revision)
        level = now.deciding_level
        policy = await self._policy(level, now.game.rules) if level else None
        return self._change(request, asked, lambda match: match.advance(policy))

    async def undo(self, request: Request) -> Response:
        return self._change(request, await _body(request, _Change), Match.undo)

    async def seek(self, request: Request) -> Response:
        asked = await _body(request, _Seek)
        return self._change(request, asked, lambda match: match.seek(asked.position))

    async def level(self, request: Request) -> Response:
        asked = await _body(request, _Level)
        await self._policy(asked.level, self._match(request).game.rules)
        return self._change(request, asked, lambda match: match.set_level(asked.level))

    async def record(self, request: Request) -> Response:
        headers = {"Content-Disposition": 'attachment; filename="trash-match.json"'}
        match = self._match(request)
        data = Record.parse(match.record()).to_bytes(match.preset)
        return Response(data, headers=headers, media_type="application/json")

    async def chances(self, request: Request) -> Response:
        return await self._advice(self._match(request), chances)

    async def hint(self, request: Request) -> Response:
        return await self._advice(self._match(request), hint)

    async def review(self, request: Request) -> Response:
        match = self._match(request)
        if not (match.game.over or match.is_replay):
            raise InputError("A match is reviewed once it is over.")
        whole = await run_in_threadpool(Game.load, match.record() | {"names": match.names})
        return await self._advice(match, functools.partial(review, people=match.people), whole)

    async def _advice(self, match: Match, question: Question, game: Game | None = None) -> Response:
        """Status 202 means that the values are still being worked out: ask again."""
        values, revision = self._coach.values(match.game.rules), match.revision
        if values is None:
            return _json({}, 202)
        answer = await run_in_threadpool(question, game or copy.copy(match.game), values)
        return _json({"revision": revision, **answer})

    async def _policy(self, level: str, rules: Rules) -> Policy:
        computers = self._computers
        own = computers.hard_player.name if level == "hard" else None
        with explained(lambda _: own and refusals.about_own_policy(own, computers.hard, rules.players)):
            return computers.loaded(level, rules) or await run_in_threadpool(computers.load, level, rules)

    def _match(self, request: Request) -> Match:
        return self._store.get(request.path_params["id"])

    def _added(self, match: Match, replay_of: str | None = None) -> Response:
        match.note_hard(self._computers.hard_player)
        return self._shown(self._store.add(match, replay_of), match, [], 201)

    def _change(
        self, request: Request, asked: _Change, change: Callable[[Match], list[Event] | None]
    ) -> Response:
        match = self._match(request)
        match.expect(asked.revision)
        events = change(match)
        match.note_hard(self._computers.hard_player)
        self._store.save(request.path_params["id"], match)
        return self._shown(request.path_params["id"], match, events or [])

    def _shown(self, match_id: str, match: Match, events: list[Event], status: int = 200) -> Response:
        saved = match_id not in self._store.unsaved
        return _json({"id": match_id, "saved": saved, **match.shown(events)}, status)


def make_app(api: Api) -> Starlette:
    # Windows takes these from its registry, where they are often wrong, and browsers then refuse the files.
    for suffix, kind in ((".js", "text/javascript"), (".css", "text/css"), (".svg", "image/svg+xml")):
        mimetypes.add_type(kind, suffix)
    changes = (api.move, api.advance, api.undo, api.seek, api.level, api.replay, api.delete)
    questions = (api.record, api.chances, api.hint, api.review)
    routes = [
        Route("/", _page),
        Route("/api/setup", api.setup),
        Route("/api/matches", api.matches),
        Route("/api/matches", api.new_match, methods=["POST"]),
        Route("/api/replays", api.new_replay, methods=["POST"]),
        Route("/api/matches/{id}", api.show),
        *(Route(f"/api/matches/{{id}}/{each.__name__}", each, methods=["POST"]) for each in changes),
        *(Route(f"/api/matches/{{id}}/{each.__name__}", each) for each in questions),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    handlers = {InputError: _refuse, HTTPException: _refuse}
    return Starlette(routes=routes, middleware=[Middleware(OwnPageOnly)], exception_handlers=handlers)


async def _page(_: Request) -> Response:
    return FileResponse(STATIC / "index.html")


async def _body(request: Request, kind: type[Body]) -> Body:
    return kind.parse(await json_body(request, MAX_REQUEST_BYTES))


def _preset_in(data: dict[str, Any]) -> str | None:
    """The preset that a request's or a record's rules name. A lone name is its own closest preset."""
    rules = data.get("rules")
    return rules.get("preset") if isinstance(rules, dict) else None


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    if isinstance(error, Explained):
        return _json({"error": str(error), "plain": error.plain}, 400)
    statuses: dict[type, int] = {Stale: 409, Missing: 404}
    return _json({"error": str(error)}, statuses.get(type(error), 400))


def _json(data: dict[str, Any], status: int = 200) -> Response:
    # In ASCII: a refusal may quote half of a surrogate pair, which UTF-8 cannot hold.
    return Response(json.dumps(data, separators=(",", ":")), status, media_type="application/json")
