// What is under the pointer: the pixel's values, and its region's measurements.

import { askJson, inTurn } from "./api.js";
import { view } from "./camera.js";
import { $, clamp, colorOf, h, number, onChange, percent, setText, swatch } from "./dom.js";
import { recover } from "./runner.js";
import { complain, kept, live, subscribe } from "./store.js";

const GAP = 18;
const MOST_VALUES = 6;
const tip = $("tip");
let measured = null;

const values = (list) => list.slice(0, MOST_VALUES).map(number).join(" / ") + (list.length > MOST_VALUES ? " …" : "");

const showPixel = onChange(
  inTurn(async () => {
    const pixel = live.pointer?.map(Math.floor);
    const found = pixel && (await askJson(`pictures/${kept.picture}/pixel/${pixel.join("/")}`));
    setText($("pixel"), found ? `x ${pixel[0]}, y ${pixel[1]} · ${values(found) || "no data"}` : "");
  }, complain),
);

const measure = onChange(
  inTurn(async () => {
    const { result, pointed } = live;
    if (!live.pointer || !pointed || !live.isCurrent || pointed > result.count) return;
    describe(await askJson(`results/${result.key}/rows/${pointed}`), result);
    measured = { result, pointed };
    place();
  }, recover),
);

function describe(row, { kind, means: colors }) {
  const length = (name, power = "") =>
    row[name] != null &&
    (row[`physical_${name}`] != null && row.unit
      ? `${number(row[`physical_${name}`])} ${row.unit}${power}`
      : `${number(row[name])} px`);
  const means = Object.keys(row).filter((name) => /^mean_(red|green|blue|gray|band_\d+)$/.test(name));
  const lines = {
    Area: length("area", "²"),
    Share: percent(row.share),
    Diameter: length("equivalent_diameter_area"),
    Perimeter: length("perimeter"),
    Circularity: row.circularity != null && number(row.circularity),
    Mean: values(means.map((name) => row[name])),
  };
  const entries = Object.entries(lines).filter(([, text]) => text);
  tip.replaceChildren(
    h("b", {}, swatch(colorOf(colors, row.label)), row.name ?? `${kind[0].toUpperCase()}${kind.slice(1)} ${row.label}`),
    h("dl", {}, ...entries.flatMap(([title, text]) => [h("dt", {}, title), h("dd", {}, text)])),
  );
}

function place() {
  tip.hidden = !live.pointer || measured?.result !== live.result || measured.pointed !== live.pointed;
  if (tip.hidden) return;
  const { left, top, scale, width, height } = view();
  const beside = (at, size, room) => clamp(at + GAP + size > room ? at - GAP - size : at + GAP, 0, room);
  const x = beside(left + live.pointer[0] * scale, tip.offsetWidth, width);
  const y = beside(top + live.pointer[1] * scale, tip.offsetHeight, height);
  tip.style.translate = `${Math.round(x)}px ${Math.round(y)}px`;
}

export function startReadout() {
  subscribe(() => {
    showPixel(`${live.pointer?.map(Math.floor)}`);
    measure(live.result, live.pointed, Boolean(live.pointer));
    place();
  });
}
