// Tables that list and describe. Where the columns don't fit, each row becomes a card.

import { clipped } from "../runtime/wording.js";
import { element, fillInSteps, headingRow } from "./dom.js";
import { linkTo } from "./links.js";

const TABLE_STEP = 300;
const LONGEST_SHOWN_WHOLE = 320;
// In characters: what a table has room for, the least that a column of phrases needs, and a gap.
const TABLE_ROOM = 100;
const PHRASE_COLUMN = 24;
const COLUMN_GAP = 3;

/** A column has a `heading`, a `contentOf(item)` and perhaps a `style`. Empty ones are left out. */
export function listTable(columns, items, first = TABLE_STEP) {
  const used = columns.filter(({ contentOf }) => items.some(contentOf));
  const rowOf = (item) => {
    const cellOf = ({ heading, contentOf, style }) => {
      return element("td", { class: style, "data-heading": heading }, contentOf(item));
    };
    const row = element("tr", { "data-path": item.path }, used.map(cellOf));
    row.style.setProperty("--depth", item.depth ?? 0);
    return row;
  };
  const headings = headingRow(used.map(({ heading }) => heading));
  const body = fillInSteps(element("tbody"), items, rowOf, TABLE_STEP, first);
  return element("div", { class: "wide" }, element("table", { class: "list" }, headings, body));
}

/** A row's words under `key`, as a link if they name a layout. */
export function linkedWords({ words, links }, key, directory) {
  const item = directory.find("layout", links[key]);
  return item ? linkTo(item, words[key]) : collapsedIfLong(words[key]);
}

function collapsed(summary, content) {
  return element("details", { class: "collapsed" }, element("summary", {}, summary), content);
}

/** A long text shows only its start, until it is opened. */
export function collapsedIfLong(text) {
  if (text.length <= LONGEST_SHOWN_WHOLE) return text;
  return collapsed(element("span", {}, clipped(text, LONGEST_SHOWN_WHOLE / 2)), text);
}

/** What each of a field's labels means. */
export function meaningList(meanings) {
  const itemOf = ([label, text]) => element("li", {}, element("code", {}, label), `: ${text}`);
  if (!meanings) return null;
  const list = element("ul", { class: "meanings" }, meanings.map(itemOf));
  const isLong = list.textContent.length > LONGEST_SHOWN_WHOLE;
  return isLong ? collapsed("What the labels mean", list) : list;
}

/** The characters that a column needs. No word is broken, and phrases wrap only so far. */
function roomFor(texts) {
  const needs = (text) => {
    const words = text.split(" ").map((word) => word.length);
    return words.reduce((a, b) => Math.max(a, b), Math.min(text.length, PHRASE_COLUMN));
  };
  const most = texts.reduce((room, text) => Math.max(room, needs(text)), 0);
  return most && most + COLUMN_GAP;
}

/** A stream's packets, or a sequential layout's fields. All are drawn, since a link may name any. */
export function describingTable(rows, directory) {
  const columnOf = (key, index) => ({
    heading: key,
    style: index === 0 ? "short code" : key === "description" && "prose",
    contentOf(row) {
      const words = linkedWords(row, key, directory);
      const meanings = key === "description" && meaningList(row.meanings);
      return meanings ? [words, meanings] : words;
    },
  });
  const keys = Object.keys(rows[0]?.words ?? {});
  const table = listTable(keys.map(columnOf), rows, rows.length);
  const room = keys.reduce((sum, key) => sum + roomFor(rows.map(({ words }) => words[key])), 0);
  table.classList.toggle("crowded", room > TABLE_ROOM);
  return table;
}

/** Marks the row that a link names, and goes to it. */
export function pointAt(row) {
  document.querySelector("tr.found")?.classList.remove("found");
  row.classList.add("found");
  row.tabIndex = -1;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "center" });
}
