// A patch of a result's labels, and the images that are made from it.

import { ask } from "./api.js";
import { clamp } from "./dom.js";

// Pixels are 0xAABBGGRR. Where lines meet, the greater value wins.
const SHADOW = 0x50000000;
const LINE = 0xf0ffffff;
const SELECTED_LINE = 0xff00ebff;
const SELECTED = 0x3000ebff;
const POINTED = 0x38ffffff;

export class Plane {
  /** With a `softly` signal, a cut-out's soft edge is fetched too, until that signal aborts. */
  static async load(result, patch, softly) {
    const get = async (name, signal) => (await ask(`results/${result.key}/${name}`, patch, { signal })).arrayBuffer();
    const opacity = softly && new Uint8Array(await get("opacity", softly));
    const bytes = await get("labels");
    const Labels = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array }[bytes.byteLength / patch.columns / patch.rows];
    return Object.assign(new Plane(), { result, patch, opacity, labels: new Labels(bytes) });
  }

  /** Return the label that is shown at a point, and the pixel that it was taken from. */
  at(point, { width, height }) {
    const { level, left, top, columns, rows } = this.patch;
    const step = 2 ** level;
    const [column, row] = point.map((along) => Math.floor(along / step));
    if (column < left || row < top || column >= left + columns || row >= top + rows) return null;
    const pixel = [Math.min(column * step + (step >> 1), width - 1), Math.min(row * step + (step >> 1), height - 1)];
    return { label: this.labels[(row - top) * columns + column - left], pixel };
  }

  /** Paint a cell for each label: "tint", "mean", or with "chequer" a cover for the background. */
  fill(canvas, style) {
    if (style === "chequer") {
      const covers = this.opacity ? Array.from({ length: 256 }, (_, alpha) => (255 - alpha) << 24) : [255 << 24, 0];
      return this.#paint(canvas, Uint32Array.from(covers), this.opacity || this.labels);
    }
    const { count, tints, means } = this.result;
    const colors = new Uint32Array(count + 1);
    const codes = style === "tint" ? tints : means;
    for (let label = 1; label <= count; label++) {
      const rgb = parseInt(codes.slice(6 * label, 6 * label + 6), 16);
      colors[label] = 0xff000000 | ((rgb & 0xff) << 16) | (rgb & 0xff00) | (rgb >> 16);
    }
    this.#paint(canvas, colors);
  }

  highlight(canvas, pointed, selection) {
    const colors = new Uint32Array(this.result.count + 1);
    if (pointed) colors[pointed] = POINTED;
    for (const label of selection) colors[label] = SELECTED;
    this.#paint(canvas, colors);
  }

  /** Draw lines along the cells' edges at the screen's resolution, so they stay thin at any zoom. */
  outline(canvas, view, ratio, drawsAll, selection) {
    const { labels, patch } = this;
    const { columns, rows } = patch;
    const [width, height] = [view.width, view.height].map((side) => Math.max(1, Math.round(side * ratio)));
    const cell = view.scale * 2 ** patch.level;
    const edges = (origin, first, count) =>
      Int32Array.from({ length: count + 1 }, (_, place) => Math.round((origin + (first + place) * cell) * ratio));
    const [xs, ys] = [edges(view.left, patch.left, columns), edges(view.top, patch.top, rows)];
    const isSelected = new Uint8Array(this.result.count + 1);
    for (const label of selection) isSelected[label] = 1;
    const thin = Math.max(1, Math.round(ratio));

    withPixels(canvas, width, height, (pixels) => {
      const block = (left, top, right, bottom, color) => {
        for (let y = clamp(top, 0, height); y < Math.min(bottom, height); y++) {
          for (let x = clamp(left, 0, width); x < Math.min(right, width); x++) {
            if (pixels[y * width + x] < color) pixels[y * width + x] = color;
          }
        }
      };
      // The rectangle has no width or no height. The line lies before it, and its shadow after.
      const edge = (left, top, right, bottom, one, other) => {
        const isChosen = isSelected[one] || isSelected[other];
        if (!isChosen && !drawsAll) return;
        block(left, top, right + thin, bottom + thin, isChosen ? SELECTED_LINE : SHADOW);
        block(left - thin, top - thin, right, bottom, isChosen ? SELECTED_LINE : LINE);
      };
      for (let row = 0, place = 0; row < rows; row++) {
        for (let column = 0; column < columns; column++, place++) {
          const label = labels[place];
          if (column + 1 < columns && label !== labels[place + 1]) {
            edge(xs[column + 1], ys[row], xs[column + 1], ys[row + 1], label, labels[place + 1]);
          }
          if (row + 1 < rows && label !== labels[place + columns]) {
            edge(xs[column], ys[row + 1], xs[column + 1], ys[row + 1], label, labels[place + columns]);
          }
        }
      }
    });
  }

  #paint(canvas, colors, cells = this.labels) {
    withPixels(canvas, this.patch.columns, this.patch.rows, (pixels) => {
      for (let place = 0; place < cells.length; place++) pixels[place] = colors[cells[place]];
    });
  }
}

function withPixels(canvas, width, height, paint) {
  const image = new ImageData(width, height);
  paint(new Uint32Array(image.data.buffer));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
}
