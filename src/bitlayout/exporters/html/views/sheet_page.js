// The page of one register or layout.

import { bytesText } from "../runtime/bits.js";
import { AS_VALUE } from "../runtime/whole_record.js";
import { Refusal, clipped, counted } from "../runtime/wording.js";
import { Diagram } from "./diagram.js";
import { button, element, fillInSteps } from "./dom.js";
import { FieldTable, slotNamed } from "./field_table.js";
import { fitsInLink, fragmentOf, linkTo, linkedRecord, recordKeys } from "./links.js";
import { addressFact, pageHeader } from "./overviews.js";
import { recordBoxes } from "./record_boxes.js";
import { Sheet } from "./sheet.js";

const MOST_FAULTS_NAMED = 5;
const PLACES_STEP = 24;
const RETRY_MILLISECONDS = 1000;
// More than any screen has room for.
const LONGEST_READOUT = 300;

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

/** A long table may not show the row of a fault, so the first few are named at the top. */
function faultSummary(sheet, table) {
  const node = element("p", { class: "error summary" });
  sheet.follow(() => {
    const faults = [...sheet.faults.values()];
    const opener = ({ slot }) => button({ onclick: () => table.open(slot) }, slot.path);
    const breachText = ({ slot, message }) => (slot ? `${slot.path}: ${message}` : message);
    const lineOf = (fault) => element("span", { class: "breach" }, breachText(fault));
    node.replaceChildren(...sheet.breaches.map(lineOf));
    if (faults.length === 0) return;
    node.append(`This value is not valid in ${counted(faults.length, "field")}:`);
    node.append(...faults.slice(0, MOST_FAULTS_NAMED).map(opener));
  });
  return node;
}

/** Stays in view over a long table, so that an edit far down still shows what it did. */
function readout(item, sheet) {
  const [value, bytes] = [element("b"), element("span", { class: "bytes" })];
  sheet.follow(() => {
    value.textContent = clipped(AS_VALUE.text(sheet.layout, sheet.bytes), LONGEST_READOUT);
    bytes.textContent = bytesText(sheet.bytes.subarray(0, LONGEST_READOUT));
  });
  const parts = [element("span", { class: "name" }, item.name), " = ", value, bytes];
  return element("div", { class: "readout", "aria-hidden": "true" }, parts);
}

function toolbar(sheet) {
  const name = sheet.baselineName.toLowerCase();
  const restore = button({ onclick: () => sheet.set(sheet.start) }, `Back to ${name}`);
  const onclick = async () => {
    const copied = navigator.clipboard.writeText(location.href);
    copy.textContent = await copied.then(
      () => "Copied",
      () => "Copy it from the address bar",
    );
  };
  const copy = button({ onclick });
  sheet.follow(() => (copy.textContent = "Copy link"));
  return element(
    "div",
    { class: "toolbar" },
    restore,
    navigator.clipboard && copy,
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
    sheet.set(linkedRecord(sheet.layout, link) ?? sheet.start);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const box = link.bytes === null ? boxes.value : boxes.bytes;
    box.editor.refuse(link.bytes ?? link.value, `From the link: ${error.message}`);
  }
}

/** An edit replaces the URL, so that Back goes to the page before and not through each keystroke. */
function keepInLink(item, sheet, pageNode) {
  let retry;
  const update = () => {
    clearTimeout(retry);
    const isLinked = fitsInLink(sheet.layout) && !sheet.isAtStart;
    const fragment = fragmentOf(item, isLinked ? recordKeys(sheet.layout, sheet.bytes) : {});
    if (fragment === location.hash || !pageNode.isConnected) return;
    try {
      history.replaceState(null, "", fragment);
    } catch {
      // Some browsers throw, and others do nothing, when a key is held and edits come too fast.
    }
    if (fragment !== location.hash) retry = setTimeout(update, RETRY_MILLISECONDS);
  };
  sheet.listeners.push(update);
}

export function sheetPage(item, link, directory) {
  const sheet = new Sheet(item.layout);
  const boxes = recordBoxes(sheet);
  showLinkedRecord(sheet, link, boxes);
  const table = new FieldTable(sheet, (slot) => diagram.spotlight(slot));
  const diagram = new Diagram(sheet, (slot) => table.open(slot));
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
    diagram.node,
    faultSummary(sheet, table),
    element("div", {}, readout(item, sheet), table.node),
    otherPlaces(item, directory),
  );
  keepInLink(item, sheet, node);
  const onShown = () => {
    diagram.fit();
    const slot = link.field !== null && slotNamed(sheet.root, link.field);
    if (slot) table.open(slot);
  };
  return { node, onShown };
}
