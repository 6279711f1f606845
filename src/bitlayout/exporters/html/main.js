// Shows the page that the URL names, and follows it as it changes.

import { readCatalog } from "./runtime/catalog.js";
import { element } from "./views/dom.js";
import { Directory } from "./views/directory.js";
import { readLink } from "./views/links.js";
import { groupPage, homePage, sequencePage, streamPage, unknownPage } from "./views/overviews.js";
import { sheetPage } from "./views/sheet_page.js";
import { Sidebar } from "./views/sidebar.js";

const SOURCE_TITLE = document.title;
const content = document.getElementById("content");

function pageFor(link, item, directory) {
  if (link.name === null) return homePage(SOURCE_TITLE, directory);
  if (!item) return unknownPage(link.name);
  if (item.kind === "group") return groupPage(item, directory);
  if (item.kind === "stream") return streamPage(item, directory);
  return item.layout ? sheetPage(item, link, directory) : sequencePage(item, directory);
}

async function start() {
  content.replaceChildren(element("p", {}, "Loading…"));
  const directory = new Directory(await readCatalog(document.getElementById("data")));
  const sidebar = new Sidebar(directory, content);
  const show = () => {
    const link = readLink(location.hash);
    const item = directory.find(link.kind, link.name);
    const hadFocus = content.contains(document.activeElement);
    const page = pageFor(link, item, directory);
    document.title = item ? `${item.name} · ${SOURCE_TITLE}` : SOURCE_TITLE;
    content.replaceChildren(page.node);
    sidebar.showCurrent(item);
    scrollTo(0, 0);
    if (hadFocus) content.focus({ preventScroll: true });
    page.onShown?.();
    if (link.field !== null) page.open?.(link.field);
    if (history.state) scrollTo(0, history.state.scrollY);
  };
  // The browser would restore the position on Back before there is a page to scroll.
  history.scrollRestoration = "manual";
  addEventListener("click", ({ target }) => {
    if (target.closest("a")) history.replaceState({ scrollY }, "");
  });
  addEventListener("hashchange", show);
  document.getElementById("skip").addEventListener("click", () => content.focus());
  show();
}

start();
