// The methods: their settings, what they ask the server for, and how they sum up a result.

import { counted, number, percent } from "./dom.js";
import { kept, listOf, live } from "./store.js";

const FIRST_CLASSES = [
  { id: 1, name: "class 1" },
  { id: 2, name: "class 2" },
];
export const classes = () => kept.work.classes ?? FIRST_CLASSES;
export const strokes = () => kept.work.strokes ?? [];

const SPACES = { lab: "Lab", rgb: "RGB", luv: "Luv", hsv: "HSV", gray: "Grey" };
const FEATURES = [
  { name: "spatial_weight", title: "Weight of position", usual: 0, range: () => [0, 2], step: 0.05 },
  { name: "space", title: "Colour space", usual: "lab", choices: SPACES, suits: (info) => !info.isMultiband },
  { name: "texture", title: "Look at texture", usual: false },
];
const SELECTING = "Point at a region to measure it, and click to select it.";
const medianArea = (result) => (result.count ? `Median area ${number(result.medianArea)} px` : "");

// A setting with a `range` is a slider, in steps of `step` or else of a few percent. One with
// `automatic` is left to the method until it is moved.
export const METHODS = {
  segment: {
    title: "Objects",
    busy: "Finding objects",
    hint: `Slide from a few large objects to many small ones. ${SELECTING}`,
    layers: { borders: true, fill: null },
    settings: [
      {
        name: "regions",
        title: "Regions",
        isWhole: true,
        range: (result) => result && [1, result.mostRegions],
        automatic: (result) => result.count,
      },
      {
        name: "diameter",
        title: "Typical width, px",
        isWhole: true,
        range: () => [5, 1000],
        automatic: (result) => Math.round(result.settings.diameter ?? 2 * Math.sqrt(result.medianArea / Math.PI)),
      },
    ],
    headline: (result) => counted(result.count, "region"),
    facts: medianArea,
  },
  kmeans: {
    title: "k-means",
    busy: "Clustering",
    hint: "Groups the pixels into k colours.",
    download: "mean",
    hasDrafts: true,
    layers: { borders: false, fill: "mean" },
    settings: [{ name: "k", title: "Clusters (k)", usual: 8, range: () => [2, 32], step: 1 }, ...FEATURES],
    headline: (result) => counted(result.count, "cluster"),
    facts: (result) => `The largest covers ${percent(result.shares[1])}`,
  },
  meanshift: {
    title: "Mean shift",
    busy: "Clustering",
    hint: "Finds the number of colours by itself. A wider bandwidth gives fewer.",
    download: "mean",
    hasDrafts: true,
    layers: { borders: false, fill: "mean" },
    settings: [
      {
        name: "bandwidth",
        title: "Bandwidth",
        range: (result) => result && [result.span / 200, result.span / 4],
        automatic: (result) => result.settings.bandwidth,
      },
      ...FEATURES,
    ],
    headline: (result) => counted(result.count, "cluster"),
    facts: (result) => `The largest covers ${percent(result.shares[1])}`,
  },
  superpixels: {
    title: "Superpixels",
    busy: "Cutting",
    hint: `Cuts the image into small pieces that follow its edges. ${SELECTING}`,
    layers: { borders: true, fill: null },
    settings: [
      { name: "count", title: "Superpixels", usual: 400, isWhole: true, range: () => [10, 10000] },
      { name: "compactness", title: "Compactness", usual: 10, range: () => [1, 100] },
    ],
    headline: (result) => counted(result.count, "superpixel"),
    facts: medianArea,
  },
  count: {
    title: "Count",
    busy: "Counting",
    hint: "Click a false object to remove it, or a missed one to add it. Shift and click selects.",
    download: "table",
    layers: { borders: true, fill: "tint" },
    settings: [
      {
        name: "diameter",
        title: "Diameter, px",
        range: () => [5, 500],
        automatic: (result) => result.settings.diameter ?? 30,
      },
      { name: "min_size", title: "Smallest area, px", usual: 1, isWhole: true, range: () => [1, 20000] },
      { name: "drop_edge", title: "Leave out objects on the edge", usual: false },
    ],
    lists: ["add", "remove"],
    clears: "Clear the corrections",
    extras: () => ({ add: listOf("add"), remove: listOf("remove") }),
    headline: (result) => counted(result.count, "object"),
    facts(result) {
      if (!result.added) return medianArea(result);
      const added = new Set(result.added.filter(Boolean)).size;
      return `${number(result.found)} found, ${result.found + added - result.count} removed, ${added} added`;
    },
  },
  cutout: {
    title: "Cut out",
    busy: "Cutting out",
    hint: "Drag a box around the subject. Then click what is missing to keep it, or what is extra to drop it.",
    layers: { borders: false, fill: "chequer" },
    hasDrafts: true,
    settings: [],
    lists: ["box", "keep", "drop"],
    clears: "Clear the box and clicks",
    extras() {
      const [box, keep, drop] = this.lists.map((name) => listOf(name));
      return box.length || keep.length ? { box: box.length ? box : null, keep, drop } : null;
    },
    waiting: "Box the subject",
    headline: (result) => (result.count ? "Cut out" : "No subject found"),
    facts: (result) => (result.count ? `The subject covers ${percent(result.shares[1])} of the image` : ""),
  },
  teach: {
    title: "Teach",
    busy: "Learning",
    hint: "Paint a few strokes in each class, then more wherever the result is wrong, in any image.",
    layers: { borders: false, fill: "tint" },
    hasDrafts: true,
    settings: [{ name: "unknown", title: "Leave unlike pixels unknown", usual: true }],
    extras() {
      const places = new Map(classes().map(({ id }, place) => [id, place + 1]));
      const numbered = strokes().map(({ id, ...stroke }) => ({ ...stroke, label: places.get(id) ?? 0 }));
      const painted = new Set(numbered.map(({ label }) => label).filter(Boolean));
      return painted.size > 1 ? { names: classes().map(({ name }) => name), strokes: numbered } : null;
    },
    waiting: "Paint two classes",
    headline: (result) => counted(result.count - 1, "class", "classes"),
    facts: ({ isDraft, usesTexture, accuracy }) =>
      isDraft
        ? "A draft, by colour alone"
        : `By ${usesTexture ? "texture" : "colour"}; ${percent(accuracy)} of left-out strokes right`,
  },
};

export const method = () => METHODS[kept.method];
export const settings = () => method().settings.filter(({ suits }) => live.info && (suits?.(live.info) ?? true));
export const keyOf = (setting) => `${kept.method}.${setting.name}`;

/** Return what to ask the server for, or null while the method waits for a gesture. */
export function recipe() {
  const extras = method().extras ? method().extras() : {};
  if (!live.info || !extras) return null;
  const changed = settings()
    .map((setting) => [setting.name, kept.work[keyOf(setting)], setting.usual])
    .filter(([, value, usual]) => value != null && value !== usual);
  return { method: kept.method, picture: kept.picture, ...Object.fromEntries(changed), ...extras };
}

export const layers = () => ({ ...method().layers, original: false, ...kept.layers[kept.method] });
