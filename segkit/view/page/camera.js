// Which part of the image is on the screen. A pixel covers x to x + 1; screen units are CSS pixels.

import { $, clamp } from "./dom.js";
import { kept, live, saveSoon } from "./store.js";

const MOST_SCALE = 64;
const PADDING = 20;
const MOST_CELLS = 8e6;
const MARGIN = 48;

/** The image's point at the middle of the stage, and screen pixels per image pixel. */
export function view() {
  const { width, height } = live.info;
  const stage = { width: $("stage").clientWidth, height: $("stage").clientHeight };
  const room = Math.min((stage.width - 2 * PADDING) / width, (stage.height - 2 * PADDING) / height);
  const fitted = clamp(room, 1e-4, MOST_SCALE);
  // Pictures of one size share the view, so that one spot can be compared through a folder.
  const isOwn = kept.camera?.size === `${width}x${height}`;
  const { x, y, scale } = isOwn ? kept.camera : { x: width / 2, y: height / 2, scale: fitted };
  return { x, y, scale, fitted, left: stage.width / 2 - x * scale, top: stage.height / 2 - y * scale, ...stage };
}

export function toPicture(screenX, screenY) {
  const { left, top, scale } = view();
  return [(screenX - left) / scale, (screenY - top) / scale];
}

export const isInside = ([x, y]) => x >= 0 && y >= 0 && x < live.info.width && y < live.info.height;

function moveTo(camera) {
  const { width, height } = live.info;
  kept.camera = camera && {
    size: `${width}x${height}`,
    scale: camera.scale,
    x: clamp(camera.x, 0, width - 0.5),
    y: clamp(camera.y, 0, height - 0.5),
  };
  saveSoon();
  dispatchEvent(new Event("viewchange"));
}

export const fit = () => live.info && moveTo(null);

export function pan(right, down) {
  const { x, y, scale } = view();
  moveTo({ x: x - right / scale, y: y - down / scale, scale });
}

/** Zoom, keeping a point of the image where it is: by default the one in the middle. */
export function zoom(factor, about) {
  if (!live.info) return;
  const now = view();
  const [x, y] = about ?? [now.x, now.y];
  const scale = clamp(now.scale * factor, Math.min(now.fitted / 2, 1), MOST_SCALE);
  const pull = now.scale / scale;
  moveTo({ x: x + (now.x - x) * pull, y: y + (now.y - y) * pull, scale });
}

/** Bring a box of the image into sight, unless it is there and large enough to be seen. */
export function reveal({ left, top, width, height }) {
  const now = view();
  const [x, y] = [left + width / 2, top + height / 2];
  const largest = 0.8 * Math.min(now.width / width, now.height / height);
  const side = Math.max(width, height);
  const isTiny = side * now.scale < 8;
  const isOff = Math.abs(x - now.x) * now.scale > now.width / 2 || Math.abs(y - now.y) * now.scale > now.height / 2;
  if (isTiny || isOff) moveTo({ x, y, scale: isTiny ? 32 / side : Math.min(now.scale, largest) });
}

/** Return the cells that cover the stage, about one to a screen pixel, with a margin for panning. */
export function visiblePatch(margin = MARGIN) {
  const { left, top, scale, width, height } = view();
  const density = Math.min(devicePixelRatio, Math.sqrt(MOST_CELLS / 2 / (width * height)));
  const level = Math.max(0, Math.round(-Math.log2(scale * density)));
  const cell = scale * 2 ** level;
  const span = (origin, length, pixels) => {
    const count = Math.ceil(pixels / 2 ** level);
    const first = clamp(Math.floor((-origin - margin) / cell), 0, count - 1);
    return [first, clamp(Math.ceil((length - origin + margin) / cell), first + 1, count) - first];
  };
  const [x, columns] = span(left, width, live.info.width);
  const [y, rows] = span(top, height, live.info.height);
  return { level, left: x, top: y, columns, rows };
}

export function wholePatch(side) {
  const { width, height } = live.info;
  const level = Math.max(0, Math.ceil(Math.log2(Math.max(width, height) / side)));
  return { level, left: 0, top: 0, columns: Math.ceil(width / 2 ** level), rows: Math.ceil(height / 2 ** level) };
}

/** Whether a patch will do. One far too large will not, as only small ones come without loss. */
export function coversStage(patch) {
  const needed = visiblePatch(0);
  const ideal = visiblePatch();
  return (
    patch.level === needed.level &&
    patch.columns * patch.rows <= 3 * ideal.columns * ideal.rows &&
    patch.left <= needed.left &&
    patch.top <= needed.top &&
    patch.left + patch.columns >= needed.left + needed.columns &&
    patch.top + patch.rows >= needed.top + needed.rows
  );
}
