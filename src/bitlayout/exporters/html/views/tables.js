// Tables that list and describe. On a narrow screen each row becomes a card.

import { element, fillInSteps, headingRow } from "./dom.js";
import { linkTo } from "./links.js";

const TABLE_STEP = 300;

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
  return item ? linkTo(item, words[key]) : words[key];
}

/** What each of a field's labels means. */
export function meaningList(meanings) {
  const itemOf = ([label, text]) => element("li", {}, element("code", {}, label), `: ${text}`);
  return meanings && element("ul", { class: "meanings" }, meanings.map(itemOf));
}

/** A stream's packets, or a sequential layout's fields. All are drawn, since a link may name any. */
export function describingTable(rows, directory) {
  const columnOf = (key, index) => ({
    heading: key,
    style: index === 0 ? "short code" : key === "description" && "prose",
    contentOf(row) {
      const meanings = key === "description" && meaningList(row.meanings);
      return meanings ? [row.words[key], meanings] : linkedWords(row, key, directory);
    },
  });
  return listTable(Object.keys(rows[0]?.words ?? {}).map(columnOf), rows, rows.length);
}

/** Marks the row that a link names, and goes to it. */
export function pointAt(row) {
  document.querySelector("tr.found")?.classList.remove("found");
  row.classList.add("found");
  row.tabIndex = -1;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "center" });
}
