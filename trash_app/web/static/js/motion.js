// Cards in flight. The table is shown first; a card then stays hidden until its double has landed on it.

import { cardBack } from "./cards.js";
import { $, html, range } from "./dom.js";
import { times } from "./preferences.js";
import { slotSpot } from "./table.js";

const calm = matchMedia("(prefers-reduced-motion: reduce)");
const flying = new Set();
const isStill = () => calm.matches || document.hidden || !times().flight;

export const topCard = (spot) => [...spot.querySelectorAll(".card")].at(-1);

/** A copy of a card that floats above the table, as wide as the spot. */
export function floating(card, width, withBack = false) {
  const copy = card.cloneNode(true);
  copy.classList.remove("away");
  const flight = html("div", { class: "flight" }, html("div", {}, copy, withBack && cardBack()));
  flight.style.setProperty("--card-width", `${width}px`);
  $("#flights").append(flight);
  return flight;
}

/** Fly the top card of a spot to it, from another spot or from a rectangle. */
export async function fly(from, spot, { turnsOver = false, delay = 0 } = {}) {
  const card = topCard(spot);
  if (!card || isStill()) return;
  const start = from.getBoundingClientRect?.() ?? from;
  const end = spot.getBoundingClientRect();
  const flight = floating(card, end.width, turnsOver);
  const at = (box) => `translate(${box.left}px, ${box.top}px) scale(${box.width / end.width})`;
  const timing = { duration: times().flight, delay, easing: "cubic-bezier(.3, .1, .2, 1)", fill: "both" };
  const travel = flight.animate({ transform: [at(start), at(end)] }, timing);
  if (turnsOver) flight.firstChild.animate({ transform: ["rotateY(180deg)", "rotateY(0deg)"] }, timing);
  card.classList.add("away");
  flying.add(travel);
  await travel.finished;
  flying.delete(travel);
  card.classList.remove("away");
  flight.remove();
}

/** `before` is the view before the event, and `dropped` is where a dragged card was let go. */
function flights({ kind, seat, slot }, { before, dropped }) {
  const [stock, discard, current] = [$("#stock"), $("#discard"), $("#current")];
  const turnsOver = true;
  switch (kind) {
    case "draw": return [fly(dropped ?? stock, current, { turnsOver })];
    case "take": return [fly(dropped ?? discard, current)];
    case "discard": return [fly(dropped ?? current, discard)];
    case "place": return [fly(dropped ?? current, slotSpot(seat, slot))];
    case "flip": return [fly(slotSpot(seat, slot), current, { turnsOver })];
    case "pick_up": {
      const wasHidden = before.layouts[seat].slots[slot - 1].face_down;
      return [fly(slotSpot(seat, slot), current, { turnsOver: wasHidden, delay: times().flight * 0.6 })];
    }
    case "reveal": return [fly(slotSpot(seat, slot), slotSpot(seat, slot), { turnsOver })];
    case "starter": return [fly(stock, discard, { turnsOver })];
    case "reshuffle": return [fly(discard, stock)];
    case "deal": {
      const spots = [...document.querySelectorAll(".slots .spot")];
      const from = stock.getBoundingClientRect();
      return spots.map((spot, index) => fly(from, spot, { delay: (index / spots.length) * times().flight * 2 }));
    }
    default: return [];
  }
}

export async function animate(events, origin) {
  if (isStill()) return;
  await Promise.all(events.flatMap((event) => flights(event, origin)));
}

export function landAll() {
  for (const travel of flying) travel.finish();
}

/** Draw the eye to these elements. */
export function wiggle(elements) {
  if (calm.matches) return;
  for (const element of elements) element.animate({ rotate: ["0deg", "-5deg", "5deg", "-3deg", "0deg"] }, 380);
}

export function confetti(parent) {
  if (calm.matches) return;
  for (const index of range(0, 59)) {
    const scrap = html("i", { class: "confetti", "data-colour": index % 6 });
    scrap.style.left = `${Math.random() * 100}vw`;
    parent.append(scrap);
    const end = `translate(${Math.random() * 160 - 80}px, 105vh) rotate3d(1, 1, 1, ${400 + Math.random() * 900}deg)`;
    const timing = { duration: 1600 + Math.random() * 1400, delay: 200 + Math.random() * 600, easing: "ease-in" };
    scrap.animate({ transform: ["none", end] }, timing).finished.then(() => scrap.remove());
  }
}
