// Building elements. Text always goes in as text, never as markup.

export const $ = (selector) => document.querySelector(selector);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child !== false && child != null));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("use", { href: `#icon-${name}` }));

export const avatar = (seat, player) =>
  html("span", { class: "avatar", "data-colour": seat }, icon(player && player !== "person" ? "computer" : "person"));

/** A row of radio buttons, from [value, label] pairs. */
export const radios = (name, options, chosen) =>
  options.map(([value, label]) =>
    html("label", {}, html("input", { type: "radio", name, value, checked: value === chosen }), label));

export const select = (attributes, options, chosen) =>
  html("select", attributes,
    options.map(([value, label]) => html("option", { value, selected: value === chosen }, label)));

export const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** Rebuild an element's children only when `key` has changed, which spares the browser and keeps focus. */
export function refill(element, key, build) {
  if (element.dataset.key === key) return;
  element.dataset.key = key;
  element.replaceChildren(...build().filter(Boolean));
}
