// The classes that are taught, and the brush.

import { form, slider } from "./controls.js";
import { colorOf, h, percent, setText, swatch } from "./dom.js";
import { classes, strokes } from "./methods.js";
import { edit, keep, kept, live } from "./store.js";
import { brushId, brushWidth } from "./tools.js";

const choose = (id) => keep({ brush: { ...kept.brush, id } });

function row(id, title, ...children) {
  const radio = h("input", { type: "radio", name: "brush", "aria-label": title });
  const element = h("div", { className: "class", onclick: () => choose(id) }, radio, ...children);
  return { element, sync: () => (radio.checked = brushId() === id) };
}

function classRow({ id }, place) {
  const current = () => classes().find((one) => one.id === id);
  const rename = () => {
    const name = input.value.trim();
    if (name) edit({ classes: classes().map((one) => (one.id === id ? { id, name } : one)) });
    input.value = current().name;
  };
  const remove = (event) => {
    event.stopPropagation();
    edit({ classes: classes().filter((one) => one.id !== id), strokes: strokes().filter((one) => one.id !== id) });
  };
  const input = h("input", { type: "text", maxLength: 200, onchange: rename, "aria-label": `Name of class ${place + 1}` });
  const share = h("output", { "aria-live": "off" });
  const cross = h("button", { onclick: remove, disabled: classes().length < 2, "aria-label": `Delete class ${place + 1}` }, "×");
  const { element, sync } = row(id, `Paint class ${place + 1}`, input, share, cross);
  element.style.setProperty("--brush", live.classColors[place]);
  let shown;
  return {
    element,
    sync() {
      const { name } = current();
      if (name !== shown) input.value = shown = name;
      setText(share, shareOf(name));
      sync();
    },
  };
}

function shareOf(name) {
  const label = live.result?.names.indexOf(name) ?? -1;
  return label > 0 ? percent(live.result.shares[label]) : "";
}

function unknownRow() {
  const [color, share] = [swatch(""), h("output", { "aria-live": "off" })];
  const element = h("div", { className: "class is-legend" }, color, h("label", {}, "unknown"), share);
  return {
    element,
    sync() {
      const { result } = live;
      element.hidden = !result?.shares[result.count];
      if (element.hidden) return;
      color.style.background = colorOf(result.tints, result.count);
      setText(share, shareOf("unknown"));
    },
  };
}

function addClass() {
  const id = 1 + Math.max(...classes().map((one) => one.id));
  edit({ classes: [...classes(), { id, name: `class ${id}` }] });
  choose(id);
  [...document.querySelectorAll(".class [type=text]")].at(-1).select();
}

export function teachingControls() {
  const list = h("div", { className: "classes", role: "radiogroup", "aria-label": "Brush" });
  const showList = form(list, () => [...classes().map(classRow), unknownRow(), row(0, "Eraser", h("label", {}, "Eraser"))]);
  const adder = h("button", { className: "plain", onclick: addClass }, "Add a class");
  return [
    { element: list, sync: () => showList(classes().map(({ id }) => id).join()) },
    { element: adder, sync: () => (adder.disabled = classes().length >= live.classColors.length) },
    slider({
      title: "Brush width, px",
      range: () => [1, 300],
      isWhole: true,
      get: brushWidth,
      set: (width) => keep({ brush: { ...kept.brush, width } }),
    }),
  ];
}
