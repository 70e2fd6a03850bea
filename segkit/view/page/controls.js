// Labelled controls. Each gives its `element`, and `sync`, which shows the present value.

import { h, number, setText } from "./dom.js";

const NOTCHES = 200;
let nextId = 0;

function field(title, input, ...between) {
  input.id = `field-${nextId++}`;
  return h("div", { className: "field" }, h("label", { htmlFor: input.id }, title), ...between, input);
}

/**
 * A slider over `range()`, in steps of `step` or else by equal factors. `reset` adds a button
 * that is shown while `isSet()`.
 */
export function slider({ title, range, step, isWhole, get, set, seal, reset, isSet, text = number }) {
  const input = h("input", { type: "range", min: 0, max: NOTCHES });
  const output = h("output", { "aria-live": "off" });
  const button = reset && h("button", { className: "link", onclick: reset, "aria-label": `${title}: auto` }, "Auto");
  const notches = ([low, high]) => (step ? Math.round((high - low) / step) : NOTCHES);

  function valueAt(notch) {
    const [low, high] = range();
    if (step) return Number((low + notch * step).toPrecision(6));
    const value = Number((low * (high / low) ** (notch / NOTCHES)).toPrecision(isWhole ? 2 : 3));
    return Math.min(isWhole ? Math.round(value) : value, high);
  }

  function notchOf(value) {
    const [low, high] = range();
    return step ? (value - low) / step : (NOTCHES * Math.log(value / low)) / Math.log(high / low) || 0;
  }

  input.oninput = () => valueAt(input.valueAsNumber) !== get() && set(valueAt(input.valueAsNumber));
  input.onchange = input.onpointerdown = seal;
  // Several notches may mean one value, and a key must reach the next value.
  input.onkeydown = (event) => {
    const way = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key];
    if (!way || !range()) return;
    event.preventDefault();
    let notch = input.valueAsNumber;
    while (notch + way >= 0 && notch + way <= input.max && (valueAt(notch) - get()) * way <= 0) notch += way;
    if ((valueAt(notch) - get()) * way > 0) set(valueAt(notch));
    seal?.();
  };

  return {
    element: field(title, input, button, output),
    sync() {
      const value = get();
      input.disabled = !range() || value == null;
      if (button) button.hidden = !isSet();
      setText(output, value == null ? "" : `${button?.hidden ? "auto, " : ""}${text(value)}`);
      if (!input.disabled) {
        input.max = notches(range());
        if (valueAt(input.valueAsNumber) !== value) input.value = notchOf(value);
      }
      input.ariaValueText = output.textContent;
      input.style.setProperty("--filled", `${(100 * input.value) / input.max}%`);
    },
  };
}

export function checkbox({ title, get, set }) {
  const input = h("input", { type: "checkbox", onchange: () => set(input.checked) });
  return { element: field(title, input), sync: () => (input.checked = get()) };
}

export function menu({ title, choices, get, set }) {
  const options = Object.entries(choices).map(([value, text]) => h("option", { value }, text));
  const input = h("select", { onchange: () => set(input.value) }, ...options);
  return { element: field(title, input), sync: () => input.value !== `${get()}` && (input.value = get()) };
}

/** Return a function that fills `parent` with what `build` gives when its arguments change, and syncs. */
export function form(parent, build) {
  let controls = [];
  let built = [];
  return (...now) => {
    if (now.some((value, place) => value !== built[place])) {
      built = now;
      controls = build();
      parent.replaceChildren(...controls.map(({ element }) => element));
    }
    for (const { sync } of controls) sync?.();
  };
}
