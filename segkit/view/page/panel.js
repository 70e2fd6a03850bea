// The side panel: the result in words, the method's settings, and how the image is displayed.

import { teachingControls } from "./classes.js";
import { checkbox, form, menu, slider } from "./controls.js";
import { $, h, number, onChange, percent, setText } from "./dom.js";
import { keyOf, method, settings } from "./methods.js";
import { look, lookKey } from "./stage.js";
import { edit, keep, kept, listOf, live, own, seal, subscribe } from "./store.js";

function settingControl(setting) {
  const key = keyOf(setting);
  const get = () => kept.work[key] ?? setting.usual ?? (live.result && setting.automatic(live.result));
  const set = (value) => edit({ [key]: value });
  if (setting.choices) return menu({ ...setting, get, set });
  if (!setting.range) return checkbox({ ...setting, get, set });
  let range;
  return slider({
    ...setting,
    get,
    seal,
    range: () => (range = setting.range(live.result) ?? range), // It outlasts an error.
    set: (value) => edit({ [key]: value }, { goesOn: true }),
    reset: setting.automatic && (() => set(null)),
    isSet: () => kept.work[key] != null,
  });
}

function clearingControl() {
  const { lists, clears } = method();
  const onclick = () => edit(Object.fromEntries(lists.map((name) => [own(name), []])));
  const element = h("button", { className: "plain", onclick }, clears);
  return { element, sync: () => (element.disabled = !lists.some((name) => listOf(name).length)) };
}

const showSettings = form($("settings"), () => [
  ...(live.info && kept.method === "teach" ? teachingControls() : []),
  ...settings().map(settingControl),
  ...(live.info && method().lists ? [clearingControl()] : []),
]);

const showLook = form($("look"), () => {
  if (!live.info) return [];
  const { isMultiband, bands, shown, range } = live.info;
  const setLook = (value) => keep({ look: { ...kept.look, [lookKey()]: value } });
  const change = (name, value) => setLook({ ...look(), [name]: value });
  const choices = { 0: "none", ...Object.fromEntries(bands.map((name, place) => [place + 1, name])) };
  const menus = Object.entries({ red: "Red", green: "Green", blue: "Blue" }).map(([name, title], place) =>
    menu({ title, choices, get: () => look()[name] ?? shown[place], set: (band) => change(name, Number(band)) }),
  );
  // Each plain band has a range of its own, so only a share means the same in all.
  const text = (share) => (isMultiband ? percent(share) : number(range[0] + share * (range[1] - range[0])));
  const end = (name, title, usual, ends) =>
    slider({ title, text, step: 0.01, range: () => ends, get: () => look()[name] ?? usual, set: (share) => change(name, share) });
  const element = h("button", { className: "plain", onclick: () => setLook({}) }, "Reset the display");
  return [
    ...(bands.length > 1 ? menus : []),
    end("black", "Black", 0, [-0.5, 1]),
    end("white", "White", 1, [0, 2.5]),
    { element, sync: () => (element.disabled = !Object.keys(look()).length) },
  ];
});

const openDisplay = onChange((isNeeded) => ($("display").open = isNeeded));

function show() {
  const { info, result } = live;
  const { title, hint, headline, facts, waiting } = method();
  const isWaiting = waiting && info && !method().extras();
  setText($("headline"), result ? headline(result) : isWaiting ? waiting : title);
  setText($("facts"), result ? facts(result) : "");
  setText($("hint"), hint);
  showSettings(kept.method, info);
  showLook(info);
  $("settings").hidden = $("display").hidden = !info;
  if (info) openDisplay(info.isMultiband || info.type !== "uint8");
}

export const startPanel = () => subscribe(show);
