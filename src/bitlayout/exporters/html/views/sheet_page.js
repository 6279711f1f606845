// The page of one register or fixed layout.

import { AS_VALUE } from "../runtime/whole_record.js";
import { Refusal, clipped } from "../runtime/wording.js";
import { Diagram } from "./diagram.js";
import { button, copyButton, element, fillInSteps } from "./dom.js";
import { FieldTable, slotNamed } from "./field_table.js";
import { fitsInLink, fragmentOf, linkTo, linkedState, stateKeys } from "./links.js";
import { addressFact, pageHeader } from "./overviews.js";
import { readout } from "./readout.js";
import { recordBoxes } from "./record_boxes.js";
import { Sheet, asRead } from "./sheet.js";

const PLACES_STEP = 24;
const RETRY_MILLISECONDS = 1000;
// A taller diagram would push every field out of view, so it comes after them.
const WIDEST_LEADING_DIAGRAM = 192;

function sheetHeader(item, sheet, directory) {
  const { layout } = sheet;
  const reset = layout.statesReset && clipped(AS_VALUE.text(layout, sheet.start));
  return pageHeader(item, directory, [
    addressFact(item, directory),
    layout.caption,
    reset ? ["resets to ", element("code", {}, reset)] : item.kind === "entry" && "no reset stated",
  ]);
}

/** Where else the layout is. A link there carries no value, since that is another register. */
function otherPlaces(item, directory) {
  const others = item.layout.entries.filter((entry) => entry !== item);
  if (others.length === 0) return null;
  const placeOf = (entry) => {
    return element("li", {}, linkTo(entry), " ", element("code", {}, directory.addressText(entry)));
  };
  return element(
    "section",
    {},
    element("h2", {}, item.kind === "entry" ? "The same layout is also at" : "This layout is at"),
    fillInSteps(element("ul", { class: "places" }), others, placeOf, PLACES_STEP),
  );
}

function toolbar(sheet) {
  const name = sheet.baselineName.toLowerCase();
  const restore = () => sheet.show(asRead(sheet.start), { isWhole: true });
  return element(
    "div",
    { class: "toolbar" },
    button({ onclick: restore }, `Back to ${name}`),
    copyButton("Copy value", () => AS_VALUE.text(sheet.layout, sheet.bytes)),
    copyButton("Copy link", () => location.href),
    !fitsInLink(sheet.layout) && element("span", {}, "This record is too long for a link to hold."),
    element(
      "span",
      { class: "legend" },
      element("mark", {}, "Marked"),
      `: differs from the ${name}`,
    ),
  );
}

function showLinkedRecord(sheet, link, boxes) {
  try {
    sheet.show(linkedState(sheet.layout, link) ?? sheet.state);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const box = link.bytes === null ? boxes.value : boxes.bytes;
    box.editor.refuse(link.bytes ?? link.value, `From the link: ${error.message}`);
  }
}

/** An edit replaces the URL, so that Back goes to the page before and not through each keystroke. */
function linkKeeper(item, sheet, pageNode) {
  let retry;
  return function update() {
    clearTimeout(retry);
    const fragment = fragmentOf(item, stateKeys(sheet));
    if (fragment === location.hash || !pageNode.isConnected) return;
    try {
      history.replaceState(history.state, "", fragment);
    } catch {
      // Some browsers throw, and others do nothing, when a key is held and edits come too fast.
    }
    if (fragment !== location.hash) retry = setTimeout(update, RETRY_MILLISECONDS);
  };
}

export function sheetPage(item, link, directory) {
  const sheet = new Sheet(item.layout);
  const boxes = recordBoxes(item, sheet);
  showLinkedRecord(sheet, link, boxes);
  const table = new FieldTable(sheet, (slot) => diagram.spotlight(slot));
  const diagram = new Diagram(sheet, (slot) => table.open(slot));
  const views = [diagram.node, table.node];
  const node = element(
    "article",
    {},
    sheetHeader(item, sheet, directory),
    element(
      "div",
      { class: "boxes" },
      Object.values(boxes).map((box) => box.node),
    ),
    toolbar(sheet),
    item.layout.width > WIDEST_LEADING_DIAGRAM ? views.toReversed() : views,
    otherPlaces(item, directory),
    readout(item, sheet, table),
  );
  const updateLink = linkKeeper(item, sheet, node);
  sheet.listeners.push(updateLink);
  const open = (path) => {
    const slot = slotNamed(sheet.root, path);
    if (slot) table.open(slot);
  };
  return { node, open, updateLink, onShown: () => diagram.fit() };
}
