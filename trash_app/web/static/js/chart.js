// A line graph of a match, move by move.

import { svg } from "./dom.js";

const HEIGHT = 170;
const [LEFT, RIGHT, TOP, BOTTOM] = [40, 6, 8, 22];
const [LABEL_GAP, MARKER] = [20, 11];

/** `lines` are {seat, values}; `rounds` are the moves at which the rounds begin. A marker is {seat, position, open}. */
export function chart(lines, { title, width, rounds, markers, percent }) {
  const moves = Math.max(lines[0].values.length - 1, 1);
  const top = percent ? 100 : Math.ceil(Math.max(1, ...lines[0].values) / 10) * 10;
  const x = (move) => LEFT + (move / moves) * (width - LEFT - RIGHT);
  const y = (value) => HEIGHT - BOTTOM - (value / top) * (HEIGHT - TOP - BOTTOM);

  const levels = [0, top / 2, top].flatMap((value) => [
    svg("line", { x1: LEFT, x2: width - RIGHT, y1: y(value), y2: y(value) }),
    svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, `${value}${percent ? "%" : ""}`),
  ]);
  let labelled = -Infinity;
  const ticks = rounds.flatMap((move, index) => {
    const fits = x(move) - labelled >= LABEL_GAP && x(move) < width - LABEL_GAP;
    if (fits) labelled = x(move);
    return [
      svg("line", { x1: x(move), x2: x(move), y1: y(0), y2: y(top) }),
      fits && svg("text", { x: x(move) + 2, y: HEIGHT - 6 }, index + 1),
    ];
  });
  const curves = lines.map(({ seat, values }) => {
    const points = values.map((value, move) => `${x(move).toFixed(1)},${y(value).toFixed(1)}`).join(" ");
    const area = `${x(0)},${y(0)} ${points} ${x(values.length - 1)},${y(0)}`;
    return svg("g", { "data-colour": seat }, lines.length === 1 && svg("polygon", { points: area }), svg("polyline", { points }));
  });
  let lastX = -Infinity;
  const marks = markers.map(({ seat, position, open }, index) => {
    const { values } = lines.find((line) => line.seat === seat) ?? lines[0];
    // Moves that are close together get markers side by side.
    lastX = Math.min(Math.max(x(position), lastX + 2 * MARKER), width - MARKER * (2 * (markers.length - index) - 1));
    const place = `translate(${lastX} ${Math.max(y(values[position]), MARKER)})`;
    return svg("g", { class: "marker", "data-colour": seat, transform: place, onclick: open },
      svg("circle", { r: MARKER }), svg("text", { y: 4 }, index + 1));
  });
  return svg("svg", { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": `${title}, move by move` },
    levels, ticks, svg("text", { x: 0, y: HEIGHT - 6 }, "Round"), curves, marks);
}
