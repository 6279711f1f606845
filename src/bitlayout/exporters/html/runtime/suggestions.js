// "Did you mean", by the measure of Python's difflib, so that the page and the command agree.

const LEAST_LIKENESS = 0.6;
const LONGEST_COMPARED = 320;
const MOST_LISTED = 12;

/** The longest run that both have, and then the same on each side of it. */
function sharedLength(first, second) {
  let [i, j, longest] = [0, 0, 0];
  for (let a = 0; a < first.length; a++) {
    for (let b = 0; b < second.length; b++) {
      let length = 0;
      while (a + length < first.length && first[a + length] === second[b + length]) length++;
      if (length > longest) [i, j, longest] = [a, b, length];
    }
  }
  if (longest === 0) return 0;
  const before = sharedLength(first.slice(0, i), second.slice(0, j));
  return before + longest + sharedLength(first.slice(i + longest), second.slice(j + longest));
}

/** The nearest of `known` as a question, or else what there is to choose from. */
export function suggestion(typed, known) {
  const word = typed.slice(0, LONGEST_COMPARED).toLowerCase();
  const likeness = known.map((name) => {
    return (2 * sharedLength(name.toLowerCase(), word)) / (name.length + word.length);
  });
  const best = likeness.reduce((most, one) => Math.max(most, one), LEAST_LIKENESS);
  if (likeness.includes(best)) return `did you mean “${known[likeness.indexOf(best)]}”?`;
  const listed = known.length > MOST_LISTED ? [...known.slice(0, MOST_LISTED), "…"] : known;
  return `choose from ${listed.join(", ")}`;
}
