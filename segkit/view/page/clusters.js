// What explains colour clusters: their palette, and their pixels in feature space.

import { askJson, inTurn } from "./api.js";
import { $, colorOf, h, number, onChange, percent, swatch } from "./dom.js";
import { layers } from "./methods.js";
import { recover } from "./runner.js";
import { kept, live, select, selected, subscribe, update } from "./store.js";

const MOST_SWATCHES = 32;
const INSET = 20;
let cloud = null;

const showPalette = onChange((result, colors) => {
  const labels = result.shares.map((_, label) => label).slice(1);
  const stripe = (label) => {
    const element = h("span");
    Object.assign(element.style, { flex: `${result.shares[label] * 1000}`, background: colorOf(colors, label) });
    return element;
  };
  const button = (label) => {
    const properties = {
      title: `Cluster ${label}, ${colorOf(result.means, label)}`,
      onclick: (event) => select(label, event.shiftKey),
      onpointerenter: () => update({ pointed: label }),
      onpointerleave: () => update({ pointed: 0 }),
    };
    return h("button", properties, swatch(colorOf(colors, label)), percent(result.shares[label]));
  };
  $("bar").replaceChildren(...labels.map(stripe));
  $("swatches").replaceChildren(...labels.slice(0, MOST_SWATCHES).map(button));
});

const loadCloud = inTurn(async () => {
  const { result } = live;
  if (result?.kind !== "cluster" || !live.isCurrent || cloud?.result === result) return;
  const loaded = { result, ...(await askJson(`results/${result.key}/cloud`)) };
  if (`${loaded.axes}` !== `${cloud?.axes}`) {
    // Lightness goes up the page. A single axis is spread out by cluster.
    const isSingle = loaded.axes.length === 1;
    const options = (names) => names.map((name, value) => h("option", { value }, name));
    $("axis-y").replaceChildren(...options(loaded.axes));
    $("axis-x").replaceChildren(...options([...loaded.axes, "cluster"]));
    $("axis-x").value = isSingle ? 1 : Math.min(2, loaded.axes.length - 1);
  }
  loaded.points.push(loaded.labels.map((label, place) => label + 0.7 * (((place * 0.7549) % 1) - 0.5)));
  loaded.centers.push(loaded.centers[0].map((_, place) => place + 1));
  cloud = loaded;
  update();
}, recover);

const drawCloud = onChange(({ points, centers, labels }, colors, pointed, chosen) => {
  const canvas = $("cloud");
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const axis = (name, from, to) => {
    const { value } = $(name);
    const all = [...points[value], ...centers[value]];
    const [low, high] = [Math.min(...all), Math.max(...all)];
    const placed = (values) => values.map((one) => from + ((one - low) / (high - low || 1)) * (to - from));
    return { low, high, points: placed(points[value]), centers: placed(centers[value]) };
  };
  const [x, y] = [axis("axis-x", 2 * INSET, width - INSET / 2), axis("axis-y", height - INSET - 4, INSET / 2 + 2)];
  const stressed = pointed ? [pointed, ...chosen] : chosen;
  labels.forEach((label, place) => {
    context.globalAlpha = !stressed.length || stressed.includes(label) ? 0.85 : 0.06;
    context.fillStyle = colorOf(colors, label);
    context.fillRect(x.points[place] - 1, y.points[place] - 1, 2, 2);
  });
  const faint = getComputedStyle(canvas).color;
  Object.assign(context, { globalAlpha: 1, strokeStyle: getComputedStyle(document.body).color, lineWidth: 1.2 });
  x.centers.forEach((center, place) => {
    context.beginPath();
    context.arc(center, y.centers[place], 4, 0, 2 * Math.PI);
    context.fillStyle = colorOf(colors, place + 1);
    context.fill();
    context.stroke();
  });
  Object.assign(context, { fillStyle: faint, font: "10px Inter, system-ui, sans-serif" });
  context.fillText(number(y.high), 6, 16);
  context.fillText(number(y.low), 6, height - INSET - 2);
  if ($("axis-x").selectedIndex === points.length - 1) return;
  context.fillText(number(x.low), 2 * INSET, height - 6);
  context.textAlign = "right";
  context.fillText(number(x.high), width - INSET / 2, height - 6);
});

const askForCloud = onChange(loadCloud);

function show() {
  const { result } = live;
  const hasClusters = result?.kind === "cluster";
  if (!hasClusters) cloud = null;
  $("palette").hidden = !hasClusters;
  $("space").hidden = !cloud;
  if (!hasClusters) return;
  const colors = layers().fill === "tint" ? "tints" : "means";
  showPalette(result, result[colors]);
  askForCloud(result, live.isCurrent);
  if (cloud) drawCloud(cloud, cloud.result[colors], live.pointed, selected(), $("axis-x").value, $("axis-y").value, kept.theme);
}

export function startClusters() {
  $("axis-x").onchange = $("axis-y").onchange = show;
  subscribe(show);
}
