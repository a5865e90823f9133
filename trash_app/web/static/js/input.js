// Moving cards by click and by key.

import { say } from "./controls.js";
import { $ } from "./dom.js";
import { endedInDrag, setUpDrag } from "./drag.js";
import { wiggle } from "./motion.js";
import { betweenRounds, DRAW, slotMove, slotOf, TAKE } from "./moves.js";
import { speak } from "./notices.js";
import { awaitsPerson, play, session } from "./session.js";
import { moveAt, placeOf } from "./table.js";
import { objection } from "./words.js";

const BUTTON_KEYS = { u: "#undo", h: "#hint", n: "#go-on", p: "#pause", arrowleft: "#back", arrowright: "#forward" };
const MOVE_KEYS = { d: DRAW, t: TAKE, a: slotMove(1), 0: slotMove(10) };

const READING_MS = 1000;

const playable = () => [...document.querySelectorAll(".spot.playable")];
const targets = () => playable().filter((spot) => spot.id !== "current");
let usesKeys = false;
let lastClicked = null;
let goOnTimer;

/** Answer a press or a drop that makes no move, in words too: not everybody sees a wiggle. */
function object(place, source) {
  const [title, sentence] = objection(session.state, place, source?.id);
  say(title, sentence);
  speak(`${title}. ${sentence}`);
  wiggle(targets());
  $("#current").classList.toggle("picked", place === "current" && Boolean(session.state.view.hand));
}

function press(spot, dropped) {
  if (session.busy) return undefined;
  const move = moveAt(session.state, spot);
  if (move !== undefined) return play(move, dropped);
  if (!awaitsPerson()) return undefined;
  object(placeOf(spot));
  if (usesKeys) ($(".advised") ?? targets()[0]).focus();
  return undefined;
}

function onKey(event) {
  usesKeys = true;
  // A key that is held down presses one button, not also those that follow it.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.key === "Enter" && session.state && betweenRounds(session.state)) moveFocus();
  const key = event.key.toLowerCase();
  const undoes = key === "z" && (event.ctrlKey || event.metaKey);
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (!session.state || $("dialog[open]") || (modified && !undoes)) return;
  if (event.target.matches("input") && key.startsWith("arrow")) return;
  const button = $(undoes ? "#undo" : BUTTON_KEYS[key]);
  const move = MOVE_KEYS[key] ?? (/^[1-9]$/.test(key) ? slotMove(Number(key)) : undefined);
  if (button?.offsetParent) {
    button.click();
  } else if (key.startsWith("arrow") && playable().length) {
    const spots = playable();
    const onward = key === "arrowright" || key === "arrowdown" ? 1 : -1;
    spots.at((spots.indexOf(document.activeElement) + onward) % spots.length).focus();
  } else if (move !== undefined && awaitsPerson()) {
    if (session.state.legal.includes(move)) play(move);
    else object(slotOf(move) ?? (move === TAKE ? "discard" : "stock"));
  } else {
    return;
  }
  event.preventDefault();
}

/** For the keyboard, the focus follows the game, unless it rests on a button of its own. */
function moveFocus() {
  clearTimeout(goOnTimer);
  const active = document.activeElement;
  const follows = active === document.body || active.matches(".spot:not(.playable), #go-on, #hint");
  if (!usesKeys || !follows || $("dialog[open]")) return;
  const onlyPlace = session.state.legal.length === 1 && $("#current.playable");
  const next = onlyPlace || $(".advised") || targets()[0];
  if (next) next.focus();
  // The result of a round has to be read first, so its button waits until Enter has rested.
  else goOnTimer = setTimeout(() => $("dialog[open]") ?? $("#interval:not([hidden]) button")?.focus(), READING_MS);
}

/** The second half of a double click must not press whatever the first half brought up under the pointer. */
function dropStrayClick(event) {
  const button = event.target.closest("button, a");
  if (event.detail > 1 && button && button !== lastClicked) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    lastClicked = button;
  }
}

export function setUpInput() {
  $("#table").addEventListener("click", (event) => {
    const spot = event.target.closest(".spot");
    usesKeys = !event.detail; // a key or a screen reader clicks without a count
    if (spot && (usesKeys || !endedInDrag())) press(spot);
  });
  addEventListener("click", dropStrayClick, { capture: true });
  addEventListener("pointerdown", () => { usesKeys = false; });
  addEventListener("keydown", onKey);
  setUpDrag(press, object);
  session.addEventListener("change", moveFocus);
  // A closed dialog gives the focus back to the button that opened it, and Enter would open it again.
  session.addEventListener("open", () => $("dialog[open]") ?? document.activeElement.blur());
}
