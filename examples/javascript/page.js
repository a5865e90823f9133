// The page. All that it asks of the exported file is `advise`: for the computer's move, the hint and the meter.

import { advise, levels } from "./hard.mjs";
import { DRAW, FIRST_SLOT, Game, TAKE } from "./game.js";

const YOU = 0;
const PAUSE_MS = 900;
const $ = (id) => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

let game, timer, focusWaits;

const nameOf = (seat) => (seat === YOU ? "You" : game.sizes.length > 2 ? `Computer ${seat}` : "The computer");
const ask = (options) => advise(game.position(), { legal: game.legalActions(), ...options });

function play(action) {
  const who = nameOf(game.seat);
  const held = game.play(action).join(", then ");
  const did = action === DRAW ? "drew" : action === TAKE ? "took" : `put a wild in slot ${action - 1} and found`;
  $("story").textContent = `${who} ${did} ${held}.`;
  update();
}

function showHint() {
  const { action, move, reason } = ask();
  $("status").textContent = `Hint: ${move}. ${reason}`;
  const advised = document.querySelector(`[data-action="${action}"]`);
  advised.classList.add("hinted");
  advised.focus();
}

function showMeter() {
  if (game.roundIsOver && game.winner === null) return;
  const chance = game.winner === null ? ask().winning_chances[YOU] : Number(game.winner === YOU);
  const percent = Math.round(100 * chance);
  $("meter").value = chance;
  // Only a match that is over is certain.
  $("chance").textContent = game.winner !== null || percent % 100 ? `${percent}%` : percent ? ">99%" : "<1%";
}

/** A card, which can be pressed while `action` is yours to play. */
function spot(name, text, kind, action) {
  const button = element("button", { textContent: text, className: `card ${kind}`, onclick: () => play(action) });
  button.setAttribute("aria-label", `${name}: ${kind === "up" ? text : kind === "down" ? "face down" : "empty"}`);
  button.classList.toggle("red", /[♥♦]/.test(text));
  button.disabled = game.seat !== YOU || !game.legalActions().includes(action);
  if (!button.disabled) button.dataset.action = action;
  return button;
}

function layoutOf(seat) {
  const cards = element("div", { className: "cards" });
  cards.append(...game.layouts[seat].map(({ card, faceUp }, at) =>
    spot(`Slot ${at + 1}`, faceUp ? card : at + 1, faceUp ? "up" : "down", seat === YOU ? FIRST_SLOT + at : null)));
  return [element("h2", { textContent: nameOf(seat) }), cards];
}

function status() {
  const wins = (seat) => `${nameOf(seat)} ${seat === YOU ? "win" : "wins"}`;
  if (game.roundIsOver) return game.winner !== null ? `${wins(game.winner)} the match.` : `${wins(game.finisher)} the round.`;
  if (game.seat !== YOU) return `${nameOf(game.seat)} is playing.`;
  if (game.hand) return "Choose a slot for your wild.";
  const piles = game.legalActions().includes(TAKE) ? "Draw from the stock, or take the discard." : "Draw from the stock.";
  return game.finisher === null ? piles : `Your last turn! ${piles}`;
}

function update() {
  // The cards are drawn anew, so the focus goes on to the next thing to press, once there is one.
  focusWaits = document.activeElement.matches(".card, #next") || (focusWaits && document.activeElement === document.body);
  $("yours").replaceChildren(...layoutOf(YOU));
  $("theirs").replaceChildren(...[...game.sizes.keys()].slice(1).flatMap(layoutOf));
  $("theirs").classList.toggle("crowded", game.sizes.length > 2);
  const top = game.discards.at(-1);
  $("piles").replaceChildren(
    spot("Stock", "Stock", "down", DRAW),
    spot("Discard", top ?? "Pile", top ? "up" : "none", TAKE),
    spot("In hand", game.hand ?? "Hand", game.hand ? "up" : "none", null),
  );
  $("status").textContent = status();
  $("hint").disabled = game.roundIsOver || game.seat !== YOU;
  $("next").hidden = !game.roundIsOver || game.winner !== null;
  if (focusWaits) (game.winner !== null ? $("new") : document.querySelector(".card:enabled, #next:not([hidden])"))?.focus();
  showMeter();
  clearTimeout(timer);
  if (!game.roundIsOver && game.seat !== YOU) timer = setTimeout(() => play(ask({ level: $("level").value }).action), PAUSE_MS);
}

function newMatch() {
  const menu = new FormData($("menu"));
  const [locked, lastTurn, corners] = ["locked", "lastTurn", "corners"].map((name) => menu.has(name));
  game = new Game(YOU, Math.random, { players: Number(menu.get("players")), wilds: menu.getAll("wilds"), locked, lastTurn, corners });
  $("story").textContent = `Fill your slots from ace to ten. Wild cards: ${game.wilds.join(", ") || "none"}.`;
  update();
}

$("level").replaceChildren(...levels.map((name) => new Option(name, name)));
$("hint").onclick = showHint;
$("new").onclick = $("menu").onchange = newMatch;
$("next").onclick = () => {
  game.nextRound();
  $("story").textContent = "Whoever finished has one slot fewer, and the winner starts.";
  update();
};
newMatch();
$("setup").hidden = true;
$("game").hidden = false;
