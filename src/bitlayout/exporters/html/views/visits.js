// The browser's history. Back and Forward return to a page as it was left: its value, what was
// being typed, and how far it was scrolled.

const MOST_VISITS_KEPT = 30;

export class Visits {
  /** `arrive(visit)` runs when the URL changes. A visit that is new has no `page` yet. */
  constructor(arrive) {
    this.arrive = arrive;
    this.kept = new Map();
    this.current = null;
    // The browser would restore the position before there is a page to scroll.
    history.scrollRestoration = "manual";
    const keepPosition = () => {
      if (this.#isCurrent) this.current.scrollY = scrollY;
    };
    for (const type of ["scroll", "click"]) addEventListener(type, keepPosition, true);
    // Two entries may have one URL, and then only `popstate` tells of a move between them.
    for (const type of ["popstate", "hashchange"]) addEventListener(type, () => this.follow());
  }

  get #isCurrent() {
    return this.current !== null && history.state === this.current.id;
  }

  follow() {
    if (this.#isCurrent) return;
    const before = this.current;
    this.current = this.kept.get(history.state) ?? { id: Math.random(), scrollY: 0 };
    history.replaceState(this.current.id, "");
    this.kept.set(this.current.id, this.current);
    if (this.kept.size > MOST_VISITS_KEPT) this.kept.delete(this.kept.keys().next().value);
    this.arrive(this.current, before);
  }
}
