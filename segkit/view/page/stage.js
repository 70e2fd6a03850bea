// The image and what lies over it. Only the part in sight is fetched, at the screen's resolution.

import { askImage, inTurn } from "./api.js";
import { coversStage, view, visiblePatch, wholePatch } from "./camera.js";
import { $, h, onChange, setText } from "./dom.js";
import { layers } from "./methods.js";
import { Plane } from "./plane.js";
import { isBusy, recover } from "./runner.js";
import { complain, kept, live, selected, subscribe } from "./store.js";

const OVERVIEW_SIDE = 1024;
const UNTIL_REST = 80; // Milliseconds.
// A tint takes the place of the image's hue, since mixing the two gives mud.
const BLENDS = {
  tint: [["color", 0.45], ["source-over", 0.2]],
  mean: [["source-over", 1]],
  chequer: [["destination-out", 1]],
};
const canvas = $("canvas");
const [fills, highlights, outlines] = [0, 1, 2].map(() => h("canvas"));

let overview = null;
let detail = null;
let plane = null;
let softening = new AbortController();
let frame = null;
// While the image moves, its outlines move with it. They are drawn afresh at each rest.
let outlined;
let resting = null;
let rests = 0;
let drawMarks;

/** Pictures of one kind share their bands and contrast. */
export const lookKey = () => `${live.info.type} ${live.info.bands.length}`;
export const look = () => kept.look[lookKey()] ?? {};
const sourceOf = () => JSON.stringify([kept.picture, look()]);

const lacksPicture = () => detail?.source !== sourceOf() || !coversStage(detail.patch);
// A soft edge takes longer, so the hard one is shown first.
const wantsSoftEdge = () => live.isCurrent && live.result.hasSoftEdge && plane?.result === live.result;
const lacksLabels = () =>
  live.result && (plane?.result !== live.result || !coversStage(plane.patch) || (wantsSoftEdge() && !plane.opacity));

/** Return the label and pixel under a point, if what is shown there is the present result. */
export const shownAt = (point) => (plane && plane.result === live.result ? plane.at(point, live.info) : null);

const loadPicture = inTurn(async () => {
  if (!live.info) return;
  const [picture, source, query] = [kept.picture, sourceOf(), look()];
  const load = async (patch) => {
    const image = await askImage(`pictures/${picture}/patch`, { ...patch, ...query });
    return { picture, source, patch, image };
  };
  if (lacksPicture()) detail = await load(visiblePatch());
  else if (overview?.source !== source) overview = await load(wholePatch(OVERVIEW_SIDE));
  else return;
  redraw();
  loadPicture();
}, complain);

const loadLabels = inTurn(async () => {
  if (!lacksLabels()) return;
  const { picture, method } = kept;
  const loaded = await Plane.load(live.result, visiblePatch(), wantsSoftEdge() && softening.signal);
  if (!live.result || picture !== kept.picture || method !== kept.method) return;
  plane = loaded;
  redraw();
  loadLabels();
}, recover);

export function redraw() {
  if (isBusy()) $("stage").ariaBusy = true;
  frame ??= requestAnimationFrame(() => {
    frame = null;
    draw();
    const isDrawn = live.info && detail?.picture === kept.picture;
    Object.assign(canvas.dataset, { picture: isDrawn ? kept.picture : "", result: plane?.result.key ?? "" });
    $("stage").ariaBusy = isBusy() || Boolean(resting || (live.info && (lacksPicture() || lacksLabels())));
  });
}

const paintFills = onChange((shown, style) => shown.fill(fills, style));
const paintHighlights = onChange((shown, pointed, chosen) => shown.highlight(highlights, pointed, chosen));
const paintOutlines = onChange((shown, drawsAll, chosen) => {
  outlined = view();
  shown.outline(outlines, outlined, devicePixelRatio, drawsAll, chosen);
});

function draw() {
  const isReady = live.info && detail?.picture === kept.picture;
  const marks = cleared(canvas);
  if (!isReady || !canvas.width || !canvas.height) return drawPicture(null);
  const { left, top, scale } = view();
  const { original, fill, borders } = layers();
  // While pointing, what a cut-out has dropped shows faintly, so that it can be clicked.
  const isGhostly = fill === "chequer" && live.pointer !== null;
  const inputs = [live.pointed, selected(), overview && !coversStage(detail.patch), left, top, scale, rests];
  drawPicture(detail, original ? null : plane, fill, borders, isGhostly, ...inputs, canvas.width, canvas.height);
  marks.setTransform(inPicture());
  drawMarks(marks, scale);
  setText($("zoom"), `${Math.round(100 * scale) || "<1"}%`);
}

// Most moves of the pointer change none of this, which is why the marks have their own canvas.
const drawPicture = onChange((picture, shown, fill, borders, isGhostly, pointed, chosen, isPartial) => {
  const context = cleared($("picture"));
  if (!picture) return;
  const { scale } = view();
  const place = (image, { level, left, top, columns, rows }, blend = "source-over", alpha = 1) => {
    context.save();
    Object.assign(context, { globalCompositeOperation: blend, globalAlpha: alpha });
    context.imageSmoothingEnabled = scale * 2 ** level < 3 || (level > 0 && image instanceof ImageBitmap);
    context.setTransform(inPicture().scale(2 ** level));
    context.drawImage(image, left, top, columns, rows);
    context.restore();
  };
  // On whole pixels of the screen, or each layer would leave a faint rim.
  const corners = [{}, { x: live.info.width, y: live.info.height }].map((point) => inPicture().transformPoint(point));
  const [left, top, right, bottom] = corners.flatMap(({ x, y }) => [Math.round(x), Math.round(y)]);
  context.rect(left, top, right - left, bottom - top);
  context.clip();

  if (isPartial && overview.picture === kept.picture) place(overview.image, overview.patch);
  place(picture.image, picture.patch);
  if (shown && fill) {
    paintFills(shown, fill);
    for (const [blend, alpha] of BLENDS[fill]) place(fills, shown.patch, blend, isGhostly ? 0.8 : alpha);
  }
  if (shown && (pointed || chosen.length)) {
    paintHighlights(shown, pointed, chosen);
    place(highlights, shown.patch);
  }
  if (shown && (borders || chosen.length)) {
    paintOutlines(shown, borders, chosen, rests);
    const now = view();
    const growth = now.scale / outlined.scale;
    const [x, y] = ["left", "top"].map((side) => (now[side] - outlined[side] * growth) * devicePixelRatio);
    context.drawImage(outlines, x, y, outlines.width * growth, outlines.height * growth);
  }
  if (live.info.hasGaps || (shown && fill === "chequer")) {
    Object.assign(context, { globalCompositeOperation: "destination-over", fillStyle: chequers(context) }).fill();
  }
});

function inPicture() {
  const { left, top, scale } = view();
  return new DOMMatrix().scale(devicePixelRatio).translate(left, top).scale(scale);
}

function cleared(surface) {
  const [width, height] = [surface.clientWidth, surface.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (surface.width !== width || surface.height !== height) Object.assign(surface, { width, height });
  const context = surface.getContext("2d");
  context.reset();
  return context;
}

function chequers(context) {
  const side = Math.round(10 * devicePixelRatio);
  const tile = new OffscreenCanvas(2 * side, 2 * side).getContext("2d");
  tile.fillStyle = "#fafafa";
  tile.fillRect(0, 0, 2 * side, 2 * side);
  tile.fillStyle = "#d9dbde";
  for (const corner of [0, side]) tile.fillRect(corner, corner, side, side);
  return context.createPattern(tile.canvas, "repeat");
}

function refresh() {
  if (!live.result) plane = null;
  stopSoftening(live.result, live.isCurrent);
  load(live.info, live.result, live.isCurrent, live.info && sourceOf());
  redraw();
}

const stopSoftening = onChange(() => {
  softening.abort();
  softening = new AbortController();
});

const load = onChange(() => {
  loadPicture();
  loadLabels();
});

/** `marks(context, scale)` draws last, in the image's coordinates. */
export function startStage(marks) {
  drawMarks = marks;
  const onView = () => {
    clearTimeout(resting);
    resting = setTimeout(() => {
      resting = null;
      rests++;
      redraw();
    }, UNTIL_REST);
    loadPicture();
    loadLabels();
    redraw();
  };
  subscribe(refresh);
  addEventListener("viewchange", onView);
  new ResizeObserver(onView).observe($("stage"));
}
