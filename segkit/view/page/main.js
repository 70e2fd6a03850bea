// Starts the page's parts, and runs the bars around the image and the keys.

import { askJson } from "./api.js";
import { fit, zoom } from "./camera.js";
import { startClusters } from "./clusters.js";
import { $, h, number, setText } from "./dom.js";
import { startDownloads } from "./downloads.js";
import { startGestures } from "./gestures.js";
import { METHODS, layers } from "./methods.js";
import { startPanel } from "./panel.js";
import { startReadout } from "./readout.js";
import { startRunner } from "./runner.js";
import { complain, keep, kept, live, redo, restore, select, subscribe, undo, update } from "./store.js";
import { openPicture, startStrip } from "./strip.js";
import { startTable } from "./table.js";

const ZOOM_STEP = Math.SQRT2;
// Each has a title, a key, and the value that it gives to one of `layers()`.
const SWITCHES = [
  ["Borders", "b", "borders", true],
  ["Tint", "t", "fill", "tint"],
  ["Mean colours", "m", "fill", "mean"],
  ["Chequerboard", "c", "fill", "chequer"],
  ["Original", "o", "original", true],
];

const isOn = (name, value) => layers()[name] === value && (name === "original" || !layers().original);

function toggle(name, value) {
  const changed = { ...kept.layers[kept.method], original: false, [name]: !isOn(name, value) && value };
  keep({ layers: { ...kept.layers, [kept.method]: changed } });
}

const methodButtons = Object.entries(METHODS).map(([method, { title }], place) =>
  h("button", { value: method, title: `${title} (${place + 1})`, onclick: () => keep({ method }) }, title),
);
const layerButtons = SWITCHES.map(([title, key, name, value]) =>
  h("button", { title: `${title} (${key.toUpperCase()})`, onclick: () => toggle(name, value) }, title),
);

const KEYS = {
  ...Object.fromEntries(methodButtons.map((button, place) => [place + 1, button.onclick])),
  ...Object.fromEntries(SWITCHES.map(([, key], place) => [key, () => layerButtons[place].hidden || layerButtons[place].click()])),
  ",": () => openPicture(kept.picture - 1),
  ".": () => openPicture(kept.picture + 1),
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  0: fit,
  d: () => $("show-table").click(),
  "?": () => $("keys").togglePopover(),
};

function onKey(event) {
  const key = event.key.toLowerCase();
  const isCommand = event.ctrlKey || event.metaKey;
  if (key === "escape" && !$("keys").matches(":popover-open")) {
    if (["busy", "error"].includes(live.notice?.tone)) live.notice.act();
    else select(0);
  }
  if (event.target.type === "text" || event.altKey) return;
  const action = isCommand ? { z: event.shiftKey ? redo : undo, y: redo }[key] : KEYS[key];
  if (!action || (!isCommand && event.target.tagName === "SELECT")) return;
  event.preventDefault();
  action();
}

function switchTheme() {
  const isDark = kept.theme ? kept.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  keep({ theme: isDark ? "light" : "dark" });
}

function showBars() {
  const { info, names } = live;
  document.documentElement.dataset.theme = kept.theme ?? "";
  document.title = `${names[kept.picture]} · segkit`;
  const size = info ? ` · ${number(info.width)} × ${number(info.height)}` : "";
  setText($("name"), names[kept.picture] + size);
  for (const button of methodButtons) button.ariaPressed = button.value === kept.method;
  SWITCHES.forEach(([, , name, value], place) => {
    layerButtons[place].ariaPressed = isOn(name, value);
    layerButtons[place].hidden = value === (kept.method === "cutout" ? "mean" : "chequer");
  });
  $("undo").disabled = !kept.past.length;
  $("redo").disabled = !kept.future.length;
}

function showNotice() {
  $("notice").hidden = !live.notice;
  if (!live.notice) return;
  $("notice").dataset.tone = live.notice.tone;
  setText($("notice-text"), live.notice.text);
  setText($("notice-action"), live.notice.action);
  $("notice-action").onclick = live.notice.act;
}

async function start() {
  const { identity, ...inputs } = await askJson("pictures");
  Object.assign(live, inputs);
  restore(identity);
  $("methods").append(...methodButtons);
  $("layers").append(...layerButtons);
  const clicks = { undo, redo, theme: switchTheme, zoom: fit, "zoom-in": KEYS["+"], "zoom-out": KEYS["-"] };
  for (const [id, action] of Object.entries(clicks)) $(id).onclick = action;
  addEventListener("keydown", onKey);
  // The runner comes first, so that no other part sees a result beside another picture or method.
  startRunner();
  subscribe(showBars);
  subscribe(showNotice);
  for (const startPart of [startGestures, startPanel, startClusters, startTable, startReadout, startDownloads, startStrip]) {
    startPart();
  }
  update();
}

start().catch((error) => {
  complain(error);
  showNotice();
});
