// Keeps the open picture and its result in step with the work, and says when that takes long.

import { Expired, askJson } from "./api.js";
import { method, recipe } from "./methods.js";
import { complain, kept, live, subscribe, update } from "./store.js";

// In milliseconds. Work this young is left to finish, so that a moving slider shows results.
const PATIENCE = 300;
const UNTIL_NOTICE = 400;

let opened = { picture: null, method: null };
let asked = null;
let running = null;

/** Run `work(signal)`. If it takes long, show that it does, with a button that cancels it. */
export async function withProgress(title, work, controller = new AbortController()) {
  const start = performance.now();
  let notice;
  const ticker = setInterval(() => {
    const seconds = Math.floor((performance.now() - start) / 1000);
    const text = `${title}…${seconds ? ` ${seconds} s` : ""}`;
    notice = { tone: "busy", text, action: "Cancel", act: () => controller.abort() };
    update({ notice });
  }, UNTIL_NOTICE);
  try {
    return await work(controller.signal);
  } finally {
    clearInterval(ticker);
    if (live.notice === notice) update({ notice: null });
  }
}

/** Handle the failure of a request about a result, which the server may have let go. */
export function recover(error) {
  if (!(error instanceof Expired)) complain(error);
  else if (live.isCurrent) again();
}

function again() {
  asked = null;
  follow();
}

function follow() {
  if (opened.picture !== kept.picture || opened.method !== kept.method) {
    const info = opened.picture === kept.picture ? live.info : null;
    opened = { picture: kept.picture, method: kept.method };
    running?.controller.abort();
    running = asked = null;
    update({ info, result: null, pointed: 0, isCurrent: false, notice: null });
    return;
  }
  const wanted = live.info ? JSON.stringify(recipe()) : "the image";
  if (wanted === asked) return;
  live.isCurrent = false;
  const wait = running?.isPatient ? running.start + PATIENCE - performance.now() : 0;
  if (wait > 0) {
    running.timer ??= setTimeout(() => update(), wait + 1);
    return;
  }
  asked = wanted;
  running?.controller.abort();
  start();
}

async function start() {
  const job = { controller: new AbortController(), start: performance.now(), isPatient: true };
  running = job;
  const [title, work] = live.info ? [method().busy, compute] : ["Reading the image", open];
  live.notice = null;
  try {
    await withProgress(title, (signal) => work(signal, job), job.controller);
  } catch (error) {
    if (running !== job) return;
    live.result = null;
    if (error.name !== "AbortError") complain(error);
    else live.notice = { tone: "note", text: "Cancelled.", action: "Run again", act: again };
  }
  if (running === job) running = null;
  update();
}

async function open(signal, job) {
  live.info = await askJson(`pictures/${kept.picture}`, {}, { signal });
  job.isPatient = false;
}

async function compute(signal, job) {
  const wanted = recipe();
  const post = (body) => askJson("results", {}, { method: "POST", body: JSON.stringify(body), signal });
  if (!wanted) {
    live.result = null;
    return;
  }
  // A reduced picture has another texture, so its draft would mislead.
  if (method().hasDrafts && live.info.hasDrafts && !wanted.texture) {
    // A draft can fail where the result does not, as when it misses a thin stroke.
    const draft = await post({ ...wanted, draft: true }).catch(() => null);
    job.isPatient = false;
    signal.throwIfAborted();
    if (draft) update({ result: draft });
    // The draft gets the processor until it is on the screen.
    await new Promise((resolve) => setTimeout(resolve, 120));
  }
  const result = await post(wanted);
  Object.assign(live, { result, isCurrent: true, pointed: 0 });
  if (result.notes.length) {
    live.notice = { tone: "note", text: result.notes.join(" "), action: "OK", act: () => update({ notice: null }) };
  }
}

export const isBusy = () => running !== null;
export const startRunner = () => subscribe(follow);
