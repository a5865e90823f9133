// Dragging a card. The spot that it covers most decides, and a card that may not go there goes back.

import { $ } from "./dom.js";
import { floating, fly, landAll, topCard } from "./motion.js";
import { isWild, ownSlot } from "./moves.js";
import { awaitsPerson, session } from "./session.js";
import { moveAt, placeOf } from "./table.js";

const DRAG_PIXELS = 8;
const WOBBLE_PIXELS = 24;
/** A card that covers less of every spot than this lies on the bare table. */
const LEAST_COVER = 0.15;

let drag = null;
let wasDragged = false;

/** Whether the latest press was a drag. The browser then sends a click too, if it ended where it began. */
export const endedInDrag = () => wasDragged;

/** The spot that a floating card covers most; of those that it covers alike, the nearest. */
function covered(card) {
  const measured = [...document.querySelectorAll(".spot, .slot-won")].map((spot) => {
    // A spot under the pointer is drawn larger, which must not give it an advantage.
    const { x, y, width, height } = spot.getBoundingClientRect();
    const apart = [x + width / 2 - card.x - card.width / 2, y + height / 2 - card.y - card.height / 2].map(Math.abs);
    const [across, down] = [[card.width, spot.offsetWidth], [card.height, spot.offsetHeight]].map(([one, other], axis) =>
      Math.max(0, Math.min(one, other, (one + other) / 2 - apart[axis])) / Math.min(one, other));
    return { spot, cover: across * down, distance: Math.hypot(...apart) };
  });
  return measured.filter(({ cover }) => cover >= LEAST_COVER)
    .sort((one, other) => other.cover - one.cover || one.distance - other.distance)[0]?.spot;
}

function fitsTheDiscard(spot) {
  const { view, rules } = session.state;
  const [card, slot] = [view.discards.at(-1), view.layouts[view.seat].slots[placeOf(spot) - 1]];
  return Boolean(slot) && (isWild(card, rules) ? !slot.card : ownSlot(card) === placeOf(spot));
}

/** Whether a card from `source` may be let go over `aim`, which is undefined over the bare table. */
function accepts(source, aim) {
  if (aim === source) return false;
  if (source.id === "current") return Boolean(aim) && moveAt(session.state, aim) !== undefined;
  return source.id === "stock" || !aim || aim.id === "current" || fitsTheDiscard(aim);
}

function start(event) {
  wasDragged = false;
  const spot = event.target.closest(".draggable");
  if (!spot || event.button || drag || !topCard(spot)) return;
  landAll();
  const { state } = session;
  drag = { spot, state, pointer: event.pointerId, x: event.clientX, y: event.clientY, box: spot.getBoundingClientRect() };
}

function move(event) {
  if (drag?.pointer !== event.pointerId || drag.state !== session.state) return;
  const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
  if (!drag.flight) {
    if (Math.hypot(right, down) < DRAG_PIXELS) return;
    drag.card = topCard(drag.spot);
    drag.flight = floating(drag.card, drag.box.width);
    if (drag.spot.id !== "stock") drag.card.classList.add("away");
  }
  drag.travelled ||= Math.hypot(right, down) > WOBBLE_PIXELS;
  drag.flight.style.transform = `translate(${drag.box.left + right}px, ${drag.box.top + down}px)`;
  const aim = covered(drag.flight.getBoundingClientRect());
  $(".aimed")?.classList.remove("aimed");
  if (drag.spot.id !== "stock" && accepts(drag.spot, aim)) aim?.classList.add("aimed");
}

async function end(event, press, object) {
  if (drag?.pointer !== event.pointerId) return;
  const { spot, state, flight, card, travelled } = drag;
  drag = null;
  if (!flight) return;
  wasDragged = true;
  const dropped = flight.getBoundingClientRect();
  const aim = covered(dropped);
  flight.remove();
  card.classList.remove("away");
  $(".aimed")?.classList.remove("aimed");
  if (event.type === "pointercancel" || state !== session.state) return;
  if (!travelled) {
    press(spot); // a small child’s tap slides
  } else if (!accepts(spot, aim)) {
    if (aim !== spot) object(aim && placeOf(aim), spot);
    fly(dropped, spot);
  } else if (spot.id === "current") {
    press(aim, dropped);
  } else {
    // A discard that is dragged straight to its slot is taken and placed in one go.
    await press(spot, dropped);
    const places = spot.id === "discard" && aim?.dataset.slot && session.state !== state;
    if (places && awaitsPerson()) press(aim);
  }
}

/** `press(spot, dropped)` makes the move at a spot, and `object(place, source)` says why there is none. */
export function setUpDrag(press, object) {
  addEventListener("pointerdown", start);
  addEventListener("pointermove", move);
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => end(event, press, object));
}
