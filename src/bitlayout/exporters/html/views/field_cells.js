// What the source says of a field.

import { integerText } from "../runtime/spelling.js";
import { slotBitsText } from "./bit_numbers.js";
import { element } from "./dom.js";
import { linkTo } from "./links.js";
import { collapsedIfLong, meaningList } from "./tables.js";

const SELECTS = "Its value decides which other fields there are";
export const ACCESS_WORDS = {
  rw: "read and write",
  ro: "read only",
  wo: "write only",
  wc: "any write clears",
  ws: "any write sets",
  rs: "reading sets",
  unknown: "not known",
  w1c: "writing 1 clears",
  w1s: "writing 1 sets",
  w1t: "writing 1 toggles",
  w0c: "writing 0 clears",
  w0s: "writing 0 sets",
  w0t: "writing 0 toggles",
  rc: "reading clears",
};

function labelList(field) {
  // No line may break between a number and its label.
  const textOf = ([label, number]) => `${integerText(field, number)}\u00a0=\u00a0${label}`;
  return collapsedIfLong(field.labels.map(textOf).join(", "));
}

/** An array's elements after the first don't repeat what it says. */
function aboutField({ field, element: index }) {
  if (index > 0) return [];
  const facts = [
    field.inner?.item ? linkTo(field.inner.item) : field.caption !== "uint" && field.caption,
    field.arm,
    ...field.notes,
    field.labels && labelList(field),
  ].filter(Boolean);
  return [
    field.description && element("p", { class: "description" }, field.description),
    facts.length > 0 &&
      element(
        "ul",
        { class: "facts" },
        facts.map((fact) => element("li", {}, fact)),
      ),
    meaningList(field.meanings),
  ];
}

/** The cells that need no record, which the fields of absent arms have too. */
export function describingCells(sheet, slot) {
  const [access] = slot.field.access.split(",");
  return [
    element("td", { class: "numbers" }, slotBitsText(sheet.root, slot)),
    element(
      "th",
      { scope: "row" },
      element("code", { class: "name" }, slot.path),
      slot.isSelector && element("span", { class: "selector", title: SELECTS }, "selector"),
      aboutField(slot),
    ),
    element(
      "td",
      { class: "access" },
      element("abbr", { title: ACCESS_WORDS[access] }, slot.field.access),
    ),
  ];
}
