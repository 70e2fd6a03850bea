// Building elements. Text only ever becomes text nodes, so no name can be markup.

export const $ = (id) => document.getElementById(id);

/** Make an element. Keys that start with "aria-", and "role", are attributes; others are properties. */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("aria-") || key === "role") element.setAttribute(key, value);
    else element[key] = value;
  }
  element.append(...children.filter((child) => child != null && child !== false));
  return element;
}

export function swatch(color) {
  const element = h("span", { className: "swatch" });
  element.style.background = color;
  return element;
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Return a function that calls `work` only when one of its arguments is another than last time. */
export function onChange(work) {
  let last;
  return (...now) => {
    if (last?.every((value, place) => value === now[place])) return;
    last = now;
    work(...now);
  };
}

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
/** The colour of a label, from a string with six hex digits for each. */
export const colorOf = (colors, label) => `#${colors.slice(6 * label, 6 * label + 6)}`;

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export function number(value) {
  if (typeof value !== "number") return typeof value === "boolean" ? (value ? "yes" : "no") : (value ?? "");
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return value.toExponential(2);
  return (size >= 100 ? WHOLE : SHORT).format(value);
}
