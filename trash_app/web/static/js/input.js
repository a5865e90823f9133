// Moving cards by click, by drag and by key.

import { $ } from "./dom.js";
import { floating, landAll, topCard, wiggle } from "./motion.js";
import { DRAW, slotMove, TAKE } from "./moves.js";
import { awaitsPerson, play, session } from "./session.js";
import { moveAt } from "./table.js";

const DRAG_PIXELS = 8;
const WOBBLE_PIXELS = 24;
const BUTTON_KEYS = { u: "#undo", h: "#hint", n: "#go-on", p: "#pause", arrowleft: "#back", arrowright: "#forward" };
const MOVE_KEYS = { d: DRAW, t: TAKE, a: slotMove(1), 0: slotMove(10) };

const playable = () => [...document.querySelectorAll(".spot.playable")];
const targets = () => playable().filter((spot) => spot.id !== "current");
let usesKeys = false;
let drag = null;

function press(spot, dropped) {
  if (session.busy) return undefined;
  const move = moveAt(session.state, spot);
  if (move !== undefined) return play(move, dropped);
  if (!awaitsPerson()) return undefined;
  wiggle(targets());
  if (usesKeys) targets()[0].focus();
  return undefined;
}

/** The spot among these that a floating card covers most. */
function covered(box, spots) {
  const overlap = (spot) => {
    const other = spot.getBoundingClientRect();
    const width = Math.min(box.right, other.right) - Math.max(box.left, other.left);
    const height = Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
    return Math.max(width, 0) * Math.max(height, 0);
  };
  return spots.filter(overlap).sort((one, other) => overlap(other) - overlap(one))[0];
}

function startDrag(event) {
  usesKeys = false;
  const spot = event.target.closest(".draggable");
  if (!spot || event.button || drag || !topCard(spot)) return;
  landAll();
  drag = { spot, pointer: event.pointerId, x: event.clientX, y: event.clientY, box: spot.getBoundingClientRect() };
}

function moveDrag(event) {
  if (drag?.pointer !== event.pointerId) return;
  const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
  if (!drag.flight) {
    if (Math.hypot(right, down) < DRAG_PIXELS) return;
    drag.card = topCard(drag.spot);
    drag.flight = floating(drag.card, drag.box.width);
    if (drag.spot.id !== "stock") drag.card.classList.add("away");
  }
  drag.travelled ||= Math.hypot(right, down) > WOBBLE_PIXELS;
  drag.flight.style.transform = `translate(${drag.box.left + right}px, ${drag.box.top + down}px)`;
  const aim = covered(drag.flight.getBoundingClientRect(), targets());
  for (const spot of targets()) spot.classList.toggle("aimed", spot === aim);
}

async function endDrag(event) {
  if (drag?.pointer !== event.pointerId) return;
  const { spot, flight, card, travelled } = drag;
  drag = null;
  if (!flight) return;
  const dropped = flight.getBoundingClientRect();
  flight.remove();
  card.classList.remove("away");
  $(".aimed")?.classList.remove("aimed");
  if (event.type === "pointercancel") return;
  if (!travelled) {
    press(spot); // a small child’s tap slides
  } else if (spot.id === "current") {
    const aim = covered(dropped, targets());
    if (aim) press(aim, dropped);
    else wiggle(targets());
  } else if (covered(dropped, [spot, $("#current")]) !== spot) {
    // A discard that is dragged straight to its slot is taken and placed in one go.
    const slot = spot.id === "discard" && covered(dropped, [...document.querySelectorAll(".to-move .spot")]);
    await press(spot, dropped);
    if (slot && awaitsPerson() && moveAt(session.state, slot) !== undefined) press(slot);
  }
}

function onKey(event) {
  usesKeys = true;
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
    else wiggle(targets());
  } else {
    return;
  }
  event.preventDefault();
}

/** For the keyboard, the focus follows the game, unless it rests on a button of its own. */
function moveFocus() {
  const active = document.activeElement;
  const follows = active === document.body || active.matches(".spot:not(.playable), #go-on");
  if (!usesKeys || !follows || $("dialog[open]")) return;
  const onlyPlace = session.state.legal.length === 1 && $("#current.playable");
  (onlyPlace || targets()[0] || $("#interval:not([hidden]) button"))?.focus();
}

export function setUpInput() {
  $("#table").addEventListener("click", (event) => {
    const spot = event.target.closest(".spot");
    usesKeys = !event.detail; // a key or a screen reader clicks without a count
    if (spot) press(spot);
  });
  addEventListener("pointerdown", startDrag);
  addEventListener("pointermove", moveDrag);
  addEventListener("pointerup", endDrag);
  addEventListener("pointercancel", endDrag);
  addEventListener("keydown", onKey);
  session.addEventListener("change", moveFocus);
}
