// The bar that stays in view at the foot of a register's page: the result of an edit, the value to
// write, and all that is wrong.

import { withBits } from "../runtime/edits.js";
import { faultText } from "../runtime/rules.js";
import { AS_BYTES, AS_VALUE, AS_WORDS } from "../runtime/whole_record.js";
import { clipped, counted } from "../runtime/wording.js";
import { behaviourOf, idleBits } from "../runtime/writing.js";
import { button, copyButton, element } from "./dom.js";

const MOST_BYTES_AS_A_VALUE = 8;
const MOST_GROUPS_SHOWN = 16;
const MOST_PROBLEMS_SHOWN = 3;
const MOST_FLAGS_NAMED = 6;

export function correctingButton(sheet, { slot, wanted }, afterwards) {
  const onclick = () => {
    sheet.edit(withBits(sheet.root, sheet.bytes, slot, wanted), { slots: [slot] });
    afterwards();
  };
  return wanted !== undefined && button({ onclick }, "Correct it");
}

/** A long record's words or bytes, from those that last changed. The edited ones are marked. */
function groupsOf({ layout, bytes, state }, previous) {
  const [spelling, noun] = AS_WORDS.suits(layout) ? [AS_WORDS, "word"] : [AS_BYTES, "byte"];
  const split = (record) => spelling.text(layout, record).split(" ");
  const [groups, old, last] = [bytes, state.read, previous].map(split);
  const changed = groups.findIndex((group, index) => group !== last[index]);
  const first = Math.max(Math.min(changed, groups.length - MOST_GROUPS_SHOWN), 0);
  const shown = groups.slice(first, first + MOST_GROUPS_SHOWN).flatMap((group, index) => {
    return [" ", element(group === old[first + index] ? "span" : "mark", {}, group)];
  });
  const isCut = groups.length > MOST_GROUPS_SHOWN;
  const caption = isCut ? `${noun}s ${first} to ${first + MOST_GROUPS_SHOWN - 1}` : `${noun}s`;
  return [element("span", { class: "aside" }, caption), ...shown];
}

function valueAndBytes(item, { layout, bytes }) {
  return [
    `${clipped(item.name)} = `,
    element("b", {}, AS_VALUE.text(layout, bytes)),
    element("span", { class: "aside bytes" }, `bytes ${AS_BYTES.text(layout, bytes)}`),
  ];
}

/** Which flags the write acts on, and which it spares that writing the plain value would act on. */
function effectsText({ root, bytes, write }) {
  const acts = (slot, record) => behaviourOf(slot).onWrite && slot.read(record) !== idleBits(slot);
  const leaves = [...root.leaves(bytes)];
  const sentence = (start, slots) => {
    const names = slots.slice(0, MOST_FLAGS_NAMED).map(({ path }) => path);
    return (
      slots.length > 0 && `${start} ${names.join(", ")}${slots.length > names.length ? "…" : "."}`
    );
  };
  const spared = leaves.filter((slot) => acts(slot, bytes) && !acts(slot, write.bytes));
  const actedOn = leaves.filter((slot) => acts(slot, write.bytes));
  return [sentence("It acts on", actedOn), sentence("It leaves alone", spared)]
    .filter(Boolean)
    .join(" ");
}

function writeLine(sheet) {
  const [value, words] = [element("b"), element("span", { class: "aside" })];
  const copy = copyButton("Copy", () => value.textContent);
  sheet.follow(() => {
    const { root, layout, bytes, write } = sheet;
    const isReadOnly = [...root.leaves(bytes)].every((slot) => behaviourOf(slot).isReadOnly);
    const isOffered = write.bytes && !isReadOnly && sheet.refused.size === 0;
    value.textContent = isOffered ? AS_VALUE.text(layout, write.bytes) : "nothing";
    copy.hidden = !isOffered;
    if (isOffered) words.textContent = effectsText(sheet);
    else words.textContent = isReadOnly ? "Every field is read-only." : write.refusal;
  });
  return element("p", { class: "write" }, "To write: ", value, " ", copy, words);
}

function problemLines(sheet, table) {
  const lineOf = (name, open, message, ...more) => {
    const opener = button({ class: "opener", onclick: open }, name);
    return element("p", { class: "error" }, opener, ` ${message} `, more);
  };
  const ofRefusal = ({ name, control, slot, refusal }) => {
    return lineOf(name, () => (slot ? table.open(slot) : control.focus()), refusal);
  };
  const ofFault = (fault) => {
    const open = () => table.open(fault.slot);
    return lineOf(fault.slot.path, open, fault.message, correctingButton(sheet, fault, open));
  };
  const [refused, faults] = [[...sheet.refused], [...sheet.faults.values()]];
  const left = faults.length - MOST_PROBLEMS_SHOWN;
  return [
    ...refused.map(ofRefusal),
    ...faults.slice(0, MOST_PROBLEMS_SHOWN).map(ofFault),
    ...sheet.breaches.map((one) => element("p", { class: "error breach" }, faultText(one))),
    ...(left > 0 ? [element("p", { class: "error" }, `and ${counted(left, "more field")}`)] : []),
  ];
}

export function readout(item, sheet, table) {
  const [result, problems] = [element("p", { class: "result" }), element("div")];
  const isLong = sheet.layout.size > MOST_BYTES_AS_A_VALUE;
  let previous = sheet.bytes;
  sheet.follow(() => {
    result.replaceChildren(...(isLong ? groupsOf(sheet, previous) : valueAndBytes(item, sheet)));
    previous = sheet.bytes;
    problems.replaceChildren(...problemLines(sheet, table));
  });
  return element("aside", { class: "readout" }, problems, sheet.write && writeLine(sheet), result);
}
