// Drawing cards.

import { html, svg } from "./dom.js";

const [LEFT, MIDDLE, RIGHT] = [36, 50, 64];
const pairs = (...heights) => heights.flatMap((y) => [[LEFT, y], [RIGHT, y]]);
const singles = (...heights) => heights.map((y) => [MIDDLE, y]);
const PIPS = {
  2: singles(42, 98),
  3: singles(38, 70, 102),
  4: pairs(46, 94),
  5: [...pairs(44, 96), ...singles(70)],
  6: pairs(42, 70, 98),
  7: [...pairs(40, 72, 100), ...singles(56)],
  8: [...pairs(40, 70, 100), ...singles(55, 85)],
  9: [...pairs(38, 59, 81, 102), ...singles(70)],
  10: [...pairs(38, 59, 81, 102), ...singles(48, 92)],
};

const shape = (name, x, y, scale, turn = 0) =>
  svg("use", { href: `#art-${name}`, transform: `translate(${x} ${y}) scale(${scale}) rotate(${turn})` });

const label = (text, x, y, size) =>
  svg("text", { x, y, "font-size": size, "letter-spacing": text === "10" ? -size / 11 : null }, text);

function centre({ rank, suit }) {
  if (rank === "A") return [shape(suit, 50, 70, 2.3)];
  if (!PIPS[rank]) return [svg("use", { href: `#art-${rank}` })];
  const scale = PIPS[rank].length > 6 ? 0.86 : 1.1;
  return PIPS[rank].map(([x, y]) => shape(suit, x, y, scale, y > 72 ? 180 : 0));
}

function corner({ rank, suit }, transform) {
  const marks = rank === "JOKER"
    ? [shape("star", 16, 17, 1)]
    : [label(rank, rank === "10" ? 17 : 15, 27, 27), shape(suit, 14, 39, 0.66)];
  return svg("g", { transform }, marks);
}

const ribbon = (top, size) =>
  svg("g", { class: "ribbon" },
    svg("rect", { x: 6, y: top, width: 88, height: 134 - top, rx: 6 }),
    label("WILD", 50, (top + 134) / 2 + size * 0.36, size));

/** A card has two faces; the style sheet shows the plainer one when it is small. */
export function cardFace(card, wild) {
  const joker = card.rank === "JOKER";
  const full = [...centre(card), corner(card), wild ? ribbon(110, 18) : corner(card, "rotate(180 50 70)")];
  const small = [
    joker ? shape("star", 50, 52, 3.4) : label(card.rank, card.rank === "10" ? 47 : 50, wild ? 76 : 68, 72),
    wild ? ribbon(94, 27) : !joker && shape(card.suit, 50, 103, 2.2),
  ];
  return html("span", { class: `card ${joker ? "joker" : card.suit}${wild ? " wild" : ""}`, "aria-hidden": "true" },
    svg("svg", { viewBox: "0 0 100 140" },
      svg("g", { class: "full-face" }, full), svg("g", { class: "small-face" }, small)));
}

export const star = () => svg("svg", { viewBox: "-11 -11 22 22" }, shape("star", 0, 0, 1));

export const cardBack = (mark) =>
  html("span", { class: "card back", "aria-hidden": "true" }, html("b", {}, mark ?? star()));

/** The rank that a slot takes, as a card shows it. */
export const slotMark = (slot) => (slot === 1 ? "A" : String(slot));
