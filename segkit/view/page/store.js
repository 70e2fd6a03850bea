// All state. `kept` is saved in the browser as it changes, so a reload loses nothing.

const MOST_STEPS = 1000;

export const kept = {
  identity: null,
  picture: 0,
  method: "segment",
  /** Settings, clicks and strokes by name: all that undo covers. */
  work: {},
  past: [],
  future: [],
  layers: {},
  look: {},
  camera: null,
  selection: { key: null, labels: [] },
  downloads: {},
  brush: { id: 1, width: null },
  showsTable: false,
  theme: null,
};

export const live = {
  names: [],
  classColors: [],
  /** What the server says of the open picture, and of the last result. */
  info: null,
  result: null,
  isCurrent: false,
  /** The label and the pixel under the pointer. */
  pointed: 0,
  pointer: null,
  notice: null,
};

const listeners = [];
let isSealed = true;
let saving;

export const subscribe = (listener) => listeners.push(listener);

export function update(changes = {}) {
  Object.assign(live, changes);
  for (const listener of listeners) listener();
}

export function keep(changes) {
  Object.assign(kept, changes);
  saveSoon();
  update();
}

export function saveSoon() {
  clearTimeout(saving);
  saving = setTimeout(save, 300);
}

function save() {
  saving = null;
  try {
    localStorage.setItem("segkit", JSON.stringify(kept));
  } catch {
    complain(new Error("The browser cannot store your work, so download it before you reload."));
  }
}

/** Take up the work that was left on these same inputs, if there is any. */
export function restore(identity) {
  const stored = JSON.parse(localStorage.getItem("segkit"));
  Object.assign(kept, stored?.identity === identity ? stored : { identity, theme: stored?.theme });
  addEventListener("pagehide", () => saving && save());
  // Another tab on the same address shares the work, so that neither overwrites the other's.
  addEventListener("storage", ({ key, newValue }) => {
    const other = key === "segkit" && JSON.parse(newValue);
    if (other?.identity !== identity) return;
    seal();
    Object.assign(kept, { work: other.work, past: other.past, future: other.future });
    update();
  });
}

export function complain(error) {
  if (error.name === "AbortError") return;
  const text = error.message.replace(/^[a-z](?=[a-z]* )(?!egkit)/, (first) => first.toUpperCase());
  update({ notice: { tone: "error", text, action: "Dismiss", act: () => update({ notice: null }) } });
}

/** Change the work, as one step of undo. Edits with `goesOn` are one step until `seal`. */
export function edit(values, { goesOn = false } = {}) {
  if (goesOn && !isSealed) for (const change of kept.past.pop().changes) apply(change, "after", "before");
  const changes = Object.entries(values).map(([key, value]) => difference(key, kept.work[key], value));
  for (const change of changes) apply(change, "before", "after");
  kept.past.push({ picture: kept.picture, method: kept.method, changes });
  isSealed = !goesOn;
  keep({ past: kept.past.slice(-MOST_STEPS), future: [] });
}

export function seal() {
  isSealed = true;
}

export const undo = () => travel(kept.past, kept.future, "after", "before");
export const redo = () => travel(kept.future, kept.past, "before", "after");

function travel(from, to, now, next) {
  seal();
  const step = from.pop();
  if (!step) return;
  for (const change of step.changes) apply(change, now, next);
  to.push(step);
  keep({ picture: step.picture, method: step.method });
}

/** Of a list, only the part that differs is recorded, or history would grow as its square. */
function difference(key, before, after) {
  if (!Array.isArray(before) || !Array.isArray(after)) return { key, before, after };
  const shortest = Math.min(before.length, after.length);
  let start = 0;
  let tail = 0;
  while (start < shortest && before[start] === after[start]) start++;
  while (start + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const middle = (list) => list.slice(start, list.length - tail);
  return { key, start, before: middle(before), after: middle(after) };
}

function apply(change, now, next) {
  const { key, start } = change;
  kept.work[key] =
    start === undefined ? change[next] : kept.work[key].toSpliced(start, change[now].length, ...change[next]);
}

/** The name of a list that each image has for itself, and that list. */
export const own = (name, picture = kept.picture) => `${name}@${picture}`;
export const listOf = (name, picture) => kept.work[own(name, picture)] ?? [];

const NONE = [];
export const selected = () => (kept.selection.key === live.result?.key ? kept.selection.labels : NONE);

/** Select a label alone, or with `adds` beside the others. Selecting it again lets it go. */
export function select(label, adds = false) {
  const now = selected();
  const others = adds ? now.filter((other) => other !== label) : [];
  const isDropped = !label || (now.includes(label) && (adds || now.length === 1));
  keep({ selection: { key: live.result?.key, labels: isDropped ? others : [...others, label] } });
}
