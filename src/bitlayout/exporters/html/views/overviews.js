// The pages that list things: the first one, a group's, a stream's and a sequential layout's.

import { baselineOf } from "../runtime/baseline.js";
import { hexText } from "../runtime/bits.js";
import { Scope } from "../runtime/record.js";
import { AS_VALUE } from "../runtime/whole_record.js";
import { clipped, counted, quoted } from "../runtime/wording.js";
import { breakable, element } from "./dom.js";
import { linkTo } from "./links.js";
import { describingTable, linkedWords, listTable, pointAt } from "./tables.js";

const WIDEST_LISTED_RESET = 64;
const LONGEST_LISTED_DESCRIPTION = 240;

/** The name, with links to the groups around it, over some facts and the description. */
export function pageHeader(item, directory, facts) {
  const heading = element("h1");
  let linked = "";
  for (const group of directory.ancestors(item)) {
    heading.append(linkTo(group, group.name.slice(linked.length)));
    linked = group.name;
  }
  heading.append(item.name.slice(linked.length));
  const requires = (item.layout ?? item).requires ?? [];
  return element(
    "header",
    {},
    heading,
    element(
      "ul",
      { class: "facts" },
      facts.filter(Boolean).map((fact) => element("li", {}, fact)),
    ),
    item.description && element("p", { class: "description" }, item.description),
    requires.map((rule) => element("p", { class: "rule" }, "Requires ", element("code", {}, rule))),
  );
}

export function addressFact(item, directory) {
  const { addressUnit } = directory.catalog;
  if (item.address === undefined) return null;
  return [
    item.kind === "group" && (item.base ? "at " : "from "),
    element("code", {}, directory.addressText(item)),
    item.extended && ", extended",
    item.mask !== undefined && `, mask ${hexText(item.mask)}`,
    addressUnit && `, in units of ${addressUnit} bits`,
  ];
}

function sizeText({ kind, layout, rows, size }) {
  if (layout) return counted(layout.width, "bit");
  if (kind === "layout") return "varies";
  return kind === "stream" ? counted(rows.length, "packet") : counted(size, "item");
}

function resetText({ layout }) {
  if (!layout?.statesReset || layout.width > WIDEST_LISTED_RESET) return "";
  return AS_VALUE.text(layout, baselineOf(new Scope(layout)));
}

function itemTable(items, directory) {
  const nameOf = (item) => linkTo(item, breakable(item.label ?? item.name));
  const descriptionOf = ({ description = "" }) => clipped(description, LONGEST_LISTED_DESCRIPTION);
  const columns = [
    { heading: "Name", style: "code", contentOf: nameOf },
    { heading: "Address", style: "short code", contentOf: (item) => directory.addressText(item) },
    { heading: "Size", style: "short", contentOf: sizeText },
    { heading: "Reset", style: "short code", contentOf: resetText },
    { heading: "Description", style: "prose", contentOf: descriptionOf },
  ];
  return listTable(columns, items);
}

export function homePage(title, directory) {
  const { entries, named, streams } = directory.catalog;
  const counts = [
    [entries, "placement"],
    [named, "layout"],
    [streams, "stream"],
  ];
  const facts = counts.map(([items, noun]) => items.length > 0 && counted(items.length, noun));
  const sections = directory.sections.flatMap(([heading, items]) => [
    element("h2", {}, heading),
    itemTable(items, directory),
  ]);
  return { node: element("article", {}, pageHeader({ name: title }, directory, facts), sections) };
}

export function groupPage(group, directory) {
  const facts = [addressFact(group, directory), sizeText(group), ...(group.interrupts ?? [])];
  const header = pageHeader(group, directory, facts);
  return { node: element("article", {}, header, itemTable(group.children, directory)) };
}

function pageOfRows(...children) {
  const node = element("article", {}, ...children);
  const open = (path) => {
    const row = [...node.querySelectorAll("[data-path]")].find((one) => one.dataset.path === path);
    if (row) pointAt(row);
  };
  return { node, open };
}

export function streamPage(stream, directory) {
  const { frame, rows } = stream;
  const columns = [
    { heading: "Part", style: "short", contentOf: (key) => key },
    {
      heading: "What it is",
      style: "prose",
      contentOf: (key) => linkedWords(frame, key, directory),
    },
  ];
  return pageOfRows(
    pageHeader(stream, directory, ["stream", sizeText(stream)]),
    element("h2", {}, "Frame"),
    listTable(columns, Object.keys(frame.words)),
    element("h2", {}, "Packets"),
    describingTable(rows, directory),
  );
}

export function sequencePage(sequence, directory) {
  return pageOfRows(
    pageHeader(sequence, directory, [sequence.caption]),
    describingTable(sequence.rows, directory),
    element(
      "p",
      { class: "aside" },
      "Its fields have no fixed place, so this page only describes it. To read a record, use ",
      element("code", {}, "bitlayout decode"),
      ".",
    ),
  );
}

export function unknownPage(name) {
  const advice = [`Nothing here is named ${quoted(name)}. Try the search, or `];
  advice.push(element("a", { href: "#" }, "the first page"), ".");
  return { node: element("article", {}, element("h1", {}, "Not found"), element("p", {}, advice)) };
}
