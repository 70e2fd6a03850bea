// What a click and a drag mean with each method, and the marks that they leave.
// A tool without `drag` leaves dragging to move the image.

import { isInside, view } from "./camera.js";
import { clamp } from "./dom.js";
import { classes, layers, strokes } from "./methods.js";
import { shownAt } from "./stage.js";
import { edit, kept, listOf, live, own, select } from "./store.js";

const [GREEN, RED] = ["#1f9d55", "#d83b4a"];
const MARK_RADIUS = 7;

const pixelOf = (point) => point.map(Math.floor);
const without = (name, place) => ({ [own(name)]: listOf(name).toSpliced(place, 1) });
const extended = (name, item) => ({ [own(name)]: [...listOf(name), item] });

/** Return the edit that takes away the mark under a point, if there is one. */
function unmarking(names, [x, y]) {
  const reach = Math.max(MARK_RADIUS / view().scale, 0.75);
  for (const name of names) {
    const place = listOf(name).findIndex(([u, v]) => Math.hypot(u + 0.5 - x, v + 0.5 - y) <= reach);
    if (place >= 0) return without(name, place);
  }
  return null;
}

function drawPoints(context, scale, points, color, isPlus) {
  const [radius, arm] = [MARK_RADIUS / scale, 3.5 / scale];
  Object.assign(context, { fillStyle: color, strokeStyle: "#fff", lineWidth: 1.5 / scale });
  for (const [x, y] of points.map((point) => point.map((along) => along + 0.5))) {
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
    context.stroke(new Path2D(`M${x - arm} ${y}h${2 * arm}${isPlus ? `M${x} ${y - arm}v${2 * arm}` : ""}`));
    context.stroke();
  }
}

/** Stroke the present path in white on dark, which shows on any image. */
export function strokeVisibly(context, scale) {
  for (const [color, width] of [["#0009", 3.5], ["#fff", 1.5]]) {
    Object.assign(context, { strokeStyle: color, lineWidth: width / scale });
    context.stroke();
  }
}

const selecting = {
  measures: true,
  click: (point, event) => select(shownAt(point)?.label ?? 0, event.shiftKey),
  draw() {},
};

const counting = {
  measures: true,
  click(point, event) {
    if (event.shiftKey) return selecting.click(point, event);
    const shown = isInside(point) && shownAt(point);
    if (!shown) return;
    const added = shown.label && live.isCurrent ? (live.result.added ?? []).indexOf(shown.label) : -1;
    if (added >= 0) edit(without("add", added));
    else if (shown.label) edit(extended("remove", shown.pixel));
    else edit(unmarking(["remove"], point) ?? extended("add", shown.pixel));
  },
  draw(context, scale) {
    drawPoints(context, scale, listOf("remove"), RED, false);
    drawPoints(context, scale, listOf("add"), GREEN, true);
  },
};

function boxOf(path) {
  const { width, height } = live.info;
  const ends = (axis, most) => [path[0], path.at(-1)].map((point) => clamp(Math.round(point[axis]), 0, most));
  const [xs, ys] = [ends(0, width), ends(1, height)];
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

const cutting = {
  click(point, event) {
    if (!isInside(point)) return;
    const drops = event.altKey || (!event.shiftKey && shownAt(point)?.label);
    edit(unmarking(["keep", "drop"], point) ?? extended(drops ? "drop" : "keep", pixelOf(point)));
  },
  drag(path) {
    const box = boxOf(path);
    const [left, top, right, bottom] = box;
    if (left === right || top === bottom) return;
    // A click to keep outside the new box belongs to another subject.
    const keep = listOf("keep").filter(([x, y]) => x >= left && x < right && y >= top && y < bottom);
    edit({ [own("box")]: box, [own("keep")]: keep });
  },
  draw(context, scale, path) {
    const [left, top, right, bottom] = path ? boxOf(path) : listOf("box");
    if (left !== undefined) {
      context.beginPath();
      context.rect(left, top, right - left, bottom - top);
      strokeVisibly(context, scale);
    }
    drawPoints(context, scale, listOf("keep"), GREEN, true);
    drawPoints(context, scale, listOf("drop"), RED, false);
  },
};

export const brushWidth = () => kept.brush.width ?? Math.ceil(Math.max(live.info.width, live.info.height) / 100);
/** The class that is painted, or 0 for the eraser. Undo may have removed the one that was chosen. */
export const brushId = () => kept.brush.id && (classes().find(({ id }) => id === kept.brush.id) ?? classes()[0]).id;

function strokeOf(path) {
  const all = path.map(pixelOf);
  const points = all.filter(([x, y], place) => x !== all[place - 1]?.[0] || y !== all[place - 1]?.[1]);
  return { picture: kept.picture, id: brushId(), width: brushWidth(), points };
}

const painting = {
  click: (point) => painting.drag([point]),
  drag(path) {
    if (path.some(isInside)) edit({ strokes: [...strokes(), strokeOf(path)] });
  },
  draw(context, scale, path) {
    context.save();
    context.rect(0, 0, live.info.width, live.info.height);
    context.clip();
    Object.assign(context, { lineCap: "round", lineJoin: "round" });
    for (const { picture, id, width, points } of path ? [...strokes(), strokeOf(path)] : strokes()) {
      if (picture !== kept.picture) continue;
      context.globalCompositeOperation = id ? "source-over" : "destination-out";
      // It starts a hair away from its first point, so that a dab shows too.
      const line = new Path2D(`M${points[0].map((n) => n + 0.49)}L${points.map(([x, y]) => [x + 0.5, y + 0.5])}`);
      Object.assign(context, { strokeStyle: "#fff", lineWidth: width }).stroke(line);
      const color = live.classColors[classes().findIndex((one) => one.id === id)];
      if (id) Object.assign(context, { strokeStyle: color, lineWidth: Math.max(width - 2 / scale, 0.7 * width) }).stroke(line);
    }
    context.restore();
    if (live.pointer) {
      context.beginPath();
      context.arc(...live.pointer, brushWidth() / 2, 0, 2 * Math.PI);
      strokeVisibly(context, scale);
    }
  },
};

export const tool = () => ({ count: counting, cutout: cutting, teach: painting })[kept.method] ?? selecting;

export function drawMarks(context, scale, path) {
  if (path || !layers().original) tool().draw(context, scale, path);
}
