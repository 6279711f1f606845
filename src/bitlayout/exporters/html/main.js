// Shows the page that the URL names, and follows it as it changes.

import { readCatalog } from "./runtime/catalog.js";
import { element } from "./views/dom.js";
import { Directory } from "./views/directory.js";
import { readLink } from "./views/links.js";
import { groupPage, homePage, sequencePage, streamPage, unknownPage } from "./views/overviews.js";
import { sheetPage } from "./views/sheet_page.js";
import { Sidebar } from "./views/sidebar.js";
import { Visits } from "./views/visits.js";

const SOURCE_TITLE = document.title;
const content = document.getElementById("content");

/** A page has a `node`, and may have `onShown()`, `open(path)` and `updateLink()`. */
function pageFor(link, item, directory) {
  if (link.name === null) return homePage(SOURCE_TITLE, directory);
  if (!item) return unknownPage(link.name);
  if (item.kind === "group") return groupPage(item, directory);
  if (item.kind === "stream") return streamPage(item, directory);
  return item.layout ? sheetPage(item, link, directory) : sequencePage(item, directory);
}

function showVisit(visit, before, directory, sidebar) {
  const link = readLink(location.hash);
  const item = directory.find(link.kind, link.name);
  const { page: kept, scrollY } = visit;
  // A link to the open register, or to a field of it, keeps what was typed there.
  const isOpen = item && item === before?.item && link.value === null && link.bytes === null;
  const page = kept ?? (isOpen ? before.page : pageFor(link, item, directory));
  Object.assign(visit, { item, page });

  const hadFocus = content.contains(document.activeElement);
  document.title = item ? `${item.name} · ${SOURCE_TITLE}` : SOURCE_TITLE;
  content.replaceChildren(page.node);
  sidebar.showCurrent(item);
  if (hadFocus) content.focus({ preventScroll: true });
  page.onShown?.();
  scrollTo(0, scrollY);
  if (!kept && link.field !== null) page.open?.(link.field);
  if (kept || isOpen) page.updateLink?.();
}

async function start() {
  content.replaceChildren(element("p", {}, "Loading…"));
  const directory = new Directory(await readCatalog(document.getElementById("data")));
  const sidebar = new Sidebar(directory, content);
  document.getElementById("skip").addEventListener("click", () => content.focus());
  new Visits((visit, before) => showVisit(visit, before, directory, sidebar)).follow();
}

start();
