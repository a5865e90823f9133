// The page. All that it asks of the exported file is `advise`: for the computer's move, the hint and the meter.

import { advise, levels } from "./hard.mjs";
import { DRAW, FIRST_SLOT, Game, TAKE } from "./game.js";

const [YOU, COMPUTER] = [0, 1];
const PAUSE_MS = 900;
const $ = (id) => document.getElementById(id);

let game, timer;

function play(action) {
  const who = game.seat === YOU ? "You" : "The computer";
  const held = game.play(action).join(", then ");
  const did = action === DRAW ? "drew" : action === TAKE ? "took" : `put a jack in slot ${action - 1} and found`;
  $("story").textContent = `${who} ${did} ${held}.`;
  update();
}

function computerMoves() {
  play(advise(game.position(), { level: $("level").value }).action);
}

function showHint() {
  const { action, move, reason } = advise(game.position());
  $("status").textContent = `Hint: ${move}. ${reason}`;
  document.querySelector(`[data-action="${action}"]`).classList.add("hinted");
}

function showMeter() {
  if (game.finisher !== null && game.winner === null) return;
  // The chance is that of the player to move.
  const chance = game.winner === null ? advise(game.position()).winning_chance : 1;
  const yours = (game.winner ?? game.seat) === YOU ? chance : 1 - chance;
  $("meter").value = yours;
  $("chance").textContent = `${Math.round(100 * yours)}%`;
}

/** A card, which can be pressed while `action` is yours to play. */
function spot(name, text, kind, action) {
  const button = Object.assign(document.createElement("button"), { textContent: text, className: `card ${kind}` });
  button.setAttribute("aria-label", `${name}: ${kind === "up" ? text : kind === "down" ? "face down" : "empty"}`);
  button.classList.toggle("red", /[♥♦]/.test(text));
  button.disabled = game.seat !== YOU || !game.legalActions().includes(action);
  if (!button.disabled) button.dataset.action = action;
  button.onclick = () => play(action);
  return button;
}

function status() {
  if (game.winner !== null) return game.winner === YOU ? "You win the match." : "The computer wins the match.";
  if (game.finisher !== null) return game.finisher === YOU ? "You win the round." : "The computer wins the round.";
  if (game.seat === COMPUTER) return "The computer is playing.";
  if (game.hand) return "Choose a slot for your jack.";
  return game.legalActions().includes(TAKE) ? "Draw from the stock, or take the discard." : "Draw from the stock.";
}

function update() {
  game.layouts.forEach((slots, seat) => {
    const cards = slots.map(({ card, faceUp }, at) =>
      spot(`Slot ${at + 1}`, faceUp ? card : at + 1, faceUp ? "up" : "down", seat === YOU ? FIRST_SLOT + at : null),
    );
    $(seat === YOU ? "yours" : "theirs").replaceChildren(...cards);
  });
  const top = game.discards.at(-1);
  $("piles").replaceChildren(
    spot("Stock", "Stock", "down", DRAW),
    spot("Discard", top ?? "Pile", top ? "up" : "none", TAKE),
    spot("In hand", game.hand ?? "Hand", game.hand ? "up" : "none", null),
  );
  const playing = game.finisher === null;
  $("status").textContent = status();
  $("hint").disabled = !playing || game.seat !== YOU;
  $("next").hidden = playing || game.winner !== null;
  showMeter();
  clearTimeout(timer);
  if (playing && game.seat === COMPUTER) timer = setTimeout(computerMoves, PAUSE_MS);
}

function newMatch() {
  game = new Game();
  $("story").textContent = "Fill your slots from ace to ten. Jacks are wild.";
  update();
}

$("level").replaceChildren(...levels.map((name) => new Option(name, name)));
$("hint").onclick = showHint;
$("new").onclick = newMatch;
$("next").onclick = () => {
  game.nextRound();
  $("story").textContent = "The winner of the last round has one slot fewer, and starts.";
  update();
};
newMatch();
$("setup").hidden = true;
$("game").hidden = false;
