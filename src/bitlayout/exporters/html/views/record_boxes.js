// The boxes that hold the whole record: as a number, as bytes and as words. Each takes a dump too.

import { readDump } from "../runtime/dumps.js";
import {
  AS_BYTES,
  AS_VALUE,
  AS_WORDS,
  ofRecordSize,
  recordInteger,
} from "../runtime/whole_record.js";
import { element } from "./dom.js";
import { Editor, textBox } from "./editor.js";
import { asRead } from "./sheet.js";

const MOST_BYTES_IN_A_LINE = 8;
const BYTES_IN_A_ROW = 32;
const MOST_ROWS = 6;

function recordBox(item, sheet, { id, name, spelling, hint }) {
  const { layout } = sheet;
  const rows = Math.min(Math.ceil(layout.size / BYTES_IN_A_ROW), MOST_ROWS);
  // An `input` would join the lines of a dump.
  const control = textBox("textarea", { id, rows, "aria-describedby": `${id}-error` });
  const error = element("p", { id: `${id}-error`, class: "error", role: "alert" });
  const [hintNode, note] = [element("span", { class: "hint" }), element("p", { class: "note" })];
  let dump = null;
  const editor = new Editor(sheet, control, {
    name,
    takesInteger: spelling === AS_VALUE,
    text: () => spelling.text(layout, sheet.bytes),
    edit(text) {
      dump = readDump(text, item);
      return asRead(dump ? ofRecordSize(layout, dump.bytes) : spelling.parse(layout, text));
    },
  });
  sheet.follow((cause) => {
    editor.refresh(cause);
    error.textContent = editor.refusal;
    hintNode.textContent = hint();
    if (cause.isWhole || cause.editor === editor) {
      note.textContent = cause.isWhole && cause.editor === editor ? dump?.note : "";
    }
  });
  const caption = element(
    "div",
    { class: "caption" },
    element("label", { for: id }, name),
    hintNode,
  );
  const style = layout.size > MOST_BYTES_IN_A_LINE ? "box long" : "box";
  const node = element("div", { class: style }, caption, control, error, editor.offer, note);
  return { editor, node };
}

/** By their ids. */
export function recordBoxes(item, sheet) {
  const { layout } = sheet;
  const decimal = () => {
    const isLong = layout.size > MOST_BYTES_IN_A_LINE;
    return isLong ? "" : `${recordInteger(layout, sheet.bytes)} in decimal`;
  };
  const inMemoryOrder = () => "in memory order";
  const boxes = [
    { id: "value", name: "Value", spelling: AS_VALUE, hint: decimal },
    { id: "bytes", name: "Bytes", spelling: AS_BYTES, hint: inMemoryOrder },
  ];
  if (AS_WORDS.suits(layout)) {
    boxes.push({ id: "words", name: "32-bit words", spelling: AS_WORDS, hint: inMemoryOrder });
  }
  return Object.fromEntries(boxes.map((box) => [box.id, recordBox(item, sheet, box)]));
}
