// The table of measurements, a page at a time. It and the image select each other's rows.

import { askJson, inTurn } from "./api.js";
import { reveal } from "./camera.js";
import { $, h, number, onChange, percent, setText, swatch } from "./dom.js";
import { recover } from "./runner.js";
import { keep, kept, live, select, selected, subscribe, update } from "./store.js";

const [head, body] = $("rows").querySelectorAll("thead, tbody");
const query = { sort: "label", descending: false, start: 0, showing: null };
let page = null;

const load = inTurn(async () => {
  const { result } = live;
  if (!kept.showsTable || (result && !live.isCurrent)) return;
  const asked = { ...query };
  query.showing = null;
  page = result && { result, ...(await askJson(`results/${result.key}/rows`, asked)) };
  query.start = page?.start ?? 0;
  build();
  mark();
  if (asked.showing) rowOf(asked.showing)?.scrollIntoView({ block: "nearest" });
}, recover);

const rowOf = (label) => body.rows[page?.rows.findIndex((row) => row.label === label)];

function ask(changes) {
  Object.assign(query, changes);
  load();
}

function heading(name) {
  const isSorted = name === query.sort;
  const onclick = () => ask({ sort: name, descending: isSorted && !query.descending, start: 0 });
  const order = isSorted ? { "aria-sort": query.descending ? "descending" : "ascending" } : {};
  return h("th", order, h("button", { onclick, name }, name));
}

function line(row, place) {
  const choose = (event) => {
    if (page.result !== live.result) return;
    select(row.label, event.shiftKey || event.ctrlKey || event.metaKey);
    if (row.area && selected().includes(row.label)) reveal(row);
  };
  const onkeydown = (event) => {
    const next = body.rows[place + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (next) next.focus();
    else if (event.key === "Enter" || event.key === " ") choose(event);
    else return;
    event.preventDefault();
  };
  const point = () => update({ pointed: row.label });
  const cell = (name) => {
    const value = row[name];
    return h("td", {}, name === "hex" && value && swatch(value), name === "share" ? percent(value) : number(value));
  };
  const properties = { tabIndex: place ? -1 : 0, onclick: choose, onkeydown, onpointerenter: point, onfocus: point };
  return h("tr", properties, ...page.columns.map(cell));
}

function build() {
  const { columns = [], rows = [], start = 0, total = 0 } = page ?? {};
  const focused = head.contains(document.activeElement) && document.activeElement.name;
  head.replaceChildren(h("tr", {}, ...columns.map(heading)));
  body.replaceChildren(...rows.map(line));
  if (focused) head.rows[0].cells[columns.indexOf(focused)]?.firstChild.focus();
  const extent = `Rows ${number(start + 1)} to ${number(start + rows.length)} of ${number(total)}`;
  setText($("pages").firstElementChild, total ? extent : "Nothing to measure yet");
  $("earlier").disabled = start === 0;
  $("later").disabled = start + rows.length >= total;
}

function mark() {
  page?.rows.forEach(({ label }, place) => {
    body.rows[place].ariaSelected = selected().includes(label);
    body.rows[place].classList.toggle("is-pointed", label === live.pointed);
  });
}

const followMarks = onChange(mark);
const followResult = onChange(() => ask({ start: 0, showing: selected().at(-1) }));
const followSelection = onChange((labels) => {
  const row = rowOf(labels.at(-1));
  if (row) row.scrollIntoView({ block: "nearest" });
  else if (labels.length) ask({ showing: labels.at(-1) });
});

function show() {
  $("drawer").hidden = !kept.showsTable;
  $("show-table").ariaPressed = kept.showsTable;
  followResult(live.result, live.isCurrent, kept.showsTable);
  followSelection(selected());
  followMarks(selected(), live.pointed);
}

export function startTable() {
  $("show-table").onclick = () => keep({ showsTable: !kept.showsTable });
  $("earlier").onclick = () => ask({ start: page.start - page.pageSize });
  $("later").onclick = () => ask({ start: page.start + page.pageSize });
  body.onpointerleave = () => update({ pointed: 0 });
  subscribe(show);
}
