// Downloading a result's files, and the command that writes the same ones.

import { ask } from "./api.js";
import { $, h, onChange, setText } from "./dom.js";
import { method } from "./methods.js";
import { recover, withProgress } from "./runner.js";
import { complain, keep, kept, live, selected, subscribe } from "./store.js";

const isPossible = (file) => !file.needsSelection || selected().length > 0;
const labelsFor = (file) => (file.needsSelection ? selected().join() : null);

function chosen() {
  const files = live.result?.downloads.filter(isPossible) ?? [];
  return files.find(({ kind }) => kind === (kept.downloads[kept.method] ?? method().download)) ?? files[0];
}

async function download() {
  const file = chosen();
  const path = `results/${live.result.key}/files/${file.kind}`;
  const write = async (signal) => (await ask(path, { labels: labelsFor(file) }, { signal })).blob();
  const href = URL.createObjectURL(await withProgress(`Writing ${file.file}`, write));
  h("a", { href, download: file.file }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function copy() {
  await navigator.clipboard.writeText($("command").textContent);
  setText($("copy"), "Copied");
  setTimeout(() => setText($("copy"), "Copy"), 1500);
}

function command(file) {
  const labels = labelsFor(file);
  const ending = [file.options, labels && `--label ${labels}`].filter(Boolean);
  const before = kept.method === "teach" ? ["# First unzip the strokes here."] : [];
  return [[...before, ...live.result.commands].join("\n"), ...ending].join(" ");
}

const showChoices = onChange((result) => {
  const option = (file) => {
    const suffix = file.file.split(".").at(-1).toUpperCase();
    return h("option", { value: file.kind, disabled: !isPossible(file) }, `${file.title} (${suffix})`);
  };
  $("file").replaceChildren(...(result?.downloads.map(option) ?? [h("option", {}, "No result yet")]));
});

// Lines break between options, and never within one.
const showCommand = onChange((text) => {
  const parts = (text.match(/-\S+ [^-\s]\S*|\S+|\s/g) ?? []).map((part) => (part.trim() ? h("span", {}, part) : part));
  $("command").replaceChildren(...parts);
});

function show() {
  const file = chosen();
  showChoices(live.result, selected());
  if (file && $("file").value !== file.kind) $("file").value = file.kind;
  $("file").disabled = !file;
  $("download").disabled = $("copy").disabled = !live.isCurrent || !file;
  showCommand(file ? command(file) : "");
}

export function startDownloads() {
  $("file").onchange = () => keep({ downloads: { ...kept.downloads, [kept.method]: $("file").value } });
  $("download").onclick = () => download().catch(recover);
  $("copy").onclick = () => copy().catch(complain);
  subscribe(show);
}
