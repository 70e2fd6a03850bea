// From the mouse, fingers and the keyboard to moves of the image and to the tool's gestures.

import { isInside, pan, toPicture, view, zoom } from "./camera.js";
import { $ } from "./dom.js";
import { redraw, shownAt, startStage } from "./stage.js";
import { live, subscribe, update } from "./store.js";
import { drawMarks, strokeVisibly, tool } from "./tools.js";

const canvas = $("canvas");
const SLIP = 4; // A click may move this many screen pixels.
const KEY_STEP = 12;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** Where on the screen each pressed pointer last was. */
const pressed = new Map();
/** The drag under way: its `path` in the image, and whether it `pans` and `hasMoved`. */
let gesture = null;
let holdsSpace = false;

const onScreen = (event) => [event.offsetX, event.offsetY];
const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
const isAiming = () => canvas.matches(".is-aiming:focus");
const middle = () => [view().x, view().y];

function pointAt(point) {
  const pointer = point && isInside(point) ? point : null;
  const measures = pointer && tool().measures && !gesture?.hasMoved;
  update({ pointer, pointed: (measures && shownAt(pointer)?.label) || 0 });
}

function press(event) {
  canvas.classList.remove("is-aiming");
  canvas.setPointerCapture(event.pointerId);
  pressed.set(event.pointerId, onScreen(event));
  const onlyMoves = event.button !== 0 || holdsSpace || pressed.size > 1;
  const path = [toPicture(...onScreen(event))];
  gesture = { start: onScreen(event), path, pans: onlyMoves || !tool().drag, hasMoved: onlyMoves };
}

function move(event) {
  const [now, last] = [onScreen(event), pressed.get(event.pointerId)];
  if (gesture && last) {
    gesture.hasMoved ||= distance(now, gesture.start) > SLIP;
    const other = [...pressed].find(([id]) => id !== event.pointerId)?.[1];
    if (other) zoom(distance(now, other) / Math.max(1, distance(last, other)), toPicture(...other));
    if (!gesture.pans) gesture.path.push(toPicture(...now));
    else if (gesture.hasMoved) pan((now[0] - last[0]) / pressed.size, (now[1] - last[1]) / pressed.size);
    if (gesture.hasMoved) pressed.set(event.pointerId, now);
    canvas.classList.toggle("is-moving", gesture.pans && gesture.hasMoved);
  }
  pointAt(toPicture(...now));
}

function release(event) {
  pressed.delete(event.pointerId);
  if (pressed.size || !gesture) return;
  const { path, pans, hasMoved } = gesture;
  gesture = null;
  canvas.classList.toggle("is-moving", holdsSpace);
  if (event.type === "pointercancel") redraw();
  else if (!hasMoved) tool().click(path[0], event);
  else if (!pans) tool().drag(path);
}

function wheel(event) {
  event.preventDefault();
  // A pinch on a touchpad comes as small steps with Ctrl.
  const steps = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey && Math.abs(event.deltaY) < 50 ? 5 : 1);
  zoom(2 ** (-steps / 400), toPicture(...onScreen(event)));
  pointAt(toPicture(...onScreen(event)));
}

function key(event) {
  const direction = ARROWS[event.key];
  if (!direction && event.key !== "Enter") return;
  event.preventDefault();
  canvas.classList.add("is-aiming");
  if (direction) {
    if (event.shiftKey && tool().drag) gesture ??= { path: [middle()], pans: false, hasMoved: true };
    pan(direction[0] * KEY_STEP, direction[1] * KEY_STEP);
    gesture?.path.push(middle());
  } else tool().click(middle(), event);
  pointAt(middle());
}

function holdSpace(event) {
  const isFree = !event.target.matches("input, select, button, summary, tr") || live.pointer;
  if (event.code !== "Space" || event.target.type === "text" || !(isFree || holdsSpace)) return;
  event.preventDefault();
  holdsSpace = event.type === "keydown";
  canvas.classList.toggle("is-moving", holdsSpace);
}

function draw(context, scale) {
  drawMarks(context, scale, gesture && !gesture.pans ? gesture.path : null);
  if (!isAiming()) return;
  const [x, y] = middle();
  context.beginPath();
  for (const [across, down] of Object.values(ARROWS)) {
    context.moveTo(x + (4 * across) / scale, y + (4 * down) / scale);
    context.lineTo(x + (14 * across) / scale, y + (14 * down) / scale);
  }
  strokeVisibly(context, scale);
}

export function startGestures() {
  const handlers = {
    pointerdown: press,
    pointermove: move,
    pointerup: release,
    pointercancel: release,
    pointerleave: () => pointAt(null),
    wheel,
    keydown: key,
    keyup: (event) => event.key === "Shift" && release(event),
    contextmenu: (event) => event.preventDefault(),
    focus: () => canvas.classList.toggle("is-aiming", canvas.matches(":focus-visible")) && redraw(),
    blur: redraw,
  };
  for (const [type, handle] of Object.entries(handlers)) {
    canvas.addEventListener(type, (event) => live.info && handle(event), { passive: false });
  }
  addEventListener("keydown", holdSpace);
  addEventListener("keyup", holdSpace);
  addEventListener("blur", () => (holdsSpace = false));
  subscribe(() => {
    if (live.info) return;
    gesture = live.pointer = null;
    pressed.clear();
  });
  startStage(draw);
}
