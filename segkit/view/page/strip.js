// The strip of a folder's images. Thumbnails are fetched one at a time, and only those in sight.

import { askImage, inTurn } from "./api.js";
import { $, h, onChange } from "./dom.js";
import { method, strokes } from "./methods.js";
import { isBusy } from "./runner.js";
import { keep, kept, listOf, live, subscribe } from "./store.js";

const strip = $("strip");
const wanted = new Set();

export function openPicture(picture) {
  if (picture >= 0 && picture < live.names.length) keep({ picture });
}

const sight = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) wanted[isIntersecting ? "add" : "delete"](target);
    loadThumbnails();
  },
  { root: strip, rootMargin: "200px" },
);

// A file that cannot be read keeps a blank thumbnail, and says why when it is opened.
const loadThumbnails = inTurn(async () => {
  for (const button of wanted) {
    if (isBusy()) return;
    wanted.delete(button);
    sight.unobserve(button);
    const image = await askImage(`pictures/${button.value}/thumbnail`).catch(() => null);
    if (!image) continue;
    Object.assign(button.firstChild, { width: image.width, height: image.height });
    button.firstChild.getContext("2d").drawImage(image, 0, 0);
  }
});

const showOpen = onChange((picture) => {
  strip.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", "false");
  for (const button of strip.querySelectorAll("[tabindex='0']")) button.tabIndex = -1;
  const button = Object.assign(strip.children[picture], { ariaPressed: true, tabIndex: 0 });
  if (strip.contains(document.activeElement)) button.focus();
  button.scrollIntoView({ block: "nearest" });
});

const showWork = onChange(() => {
  const painted = new Set(kept.method === "teach" ? strokes().map(({ picture }) => picture) : []);
  [...strip.children].forEach((button, picture) => {
    const hasClicks = (method().lists ?? []).some((name) => listOf(name, picture).length);
    button.classList.toggle("has-work", painted.has(picture) || hasClicks);
  });
});

export function startStrip() {
  if (live.names.length < 2) return;
  strip.hidden = false;
  live.names.forEach((name, value) => {
    const properties = { value, title: name, tabIndex: -1, onclick: () => openPicture(value) };
    const button = h("button", properties, h("canvas", { width: 1, height: 1 }), h("span", {}, name.split("/").at(-1)));
    strip.append(button);
    sight.observe(button);
  });
  strip.onkeydown = (event) => {
    const way = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!way) return;
    event.preventDefault();
    openPicture(kept.picture + way);
  };
  subscribe(() => {
    showOpen(kept.picture);
    showWork(kept.method, kept.past.at(-1));
    loadThumbnails();
  });
}
