// The page text: where a field's value is printed, and which characters are selected.

const page = document.getElementById("page");
const MOST_PLACES = 50;
const LONGEST_VALUE = 200;
const WIDEST_LAYOUT = 200;

// Wrapping would part a table's amounts from their rows, so a page that is laid out in columns is shrunk to fit.
if (page && /\S {3,}\S/.test(page.textContent)) {
  const width = page.textContent.split("\n").reduce((most, line) => Math.max(most, line.trimEnd().length), 1);
  page.classList.toggle("columns", width <= WIDEST_LAYOUT);
  page.style.setProperty("--width", width);
}

// Matches the value however its digits are grouped or its words are spaced.
function patternFor(input) {
  const value = input.matches(".number") ? input.value.replace(/\.0+$/, "") : input.value;
  const characters = value.slice(0, LONGEST_VALUE).match(/[\p{L}\p{N}]/gu);
  if (!characters) return null;
  if (!input.matches(".number")) return new RegExp(characters.join("[^\\p{L}\\p{N}]{0,3}"), "giu");
  return new RegExp(`(?<!\\d[.,]?)${characters.join("[.,'’ \u00a0\u202f]?")}(?:[.,]0+)?(?![.,]?\\d)`, "giu");
}

function placesOf(input) {
  const text = page.textContent;
  const edges = input.matches(".span") && input.value.match(/^(\d+)-(\d+)$/)?.slice(1);
  // A span counts code points, and a string here counts UTF-16 units.
  if (edges) return [edges.map((edge) => [...text].slice(0, edge).join("").length)];
  const pattern = patternFor(input);
  const matches = pattern ? [...text.matchAll(pattern)].slice(0, MOST_PLACES) : [];
  return matches.map((match) => [match.index, match.index + match[0].length]);
}

function pointAt(offset) {
  const walker = document.createTreeWalker(page, NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && offset > walker.currentNode.length) offset -= walker.currentNode.length;
  return [walker.currentNode, Math.min(offset, walker.currentNode.length)];
}

export function showOnPage(input) {
  if (!page || !CSS.highlights) return;
  const ranges = placesOf(input).map(([start, end]) => {
    const range = new Range();
    range.setStart(...pointAt(start));
    range.setEnd(...pointAt(end));
    return range;
  });
  CSS.highlights.set("value", new Highlight(...ranges));
  const pane = page.parentElement;
  const frame = pane.getBoundingClientRect();
  const tops = ranges.map((range) => range.getBoundingClientRect().top);
  if (tops.length && !input.matches(".flagged") && !tops.some((top) => frame.top < top && top < frame.bottom)) {
    pane.scrollBy(0, tops[0] - frame.top - frame.height / 3);
  }
}

function spanOf(before, words) {
  const start = [...before].length;
  return `${start}-${start + [...words].length}`;
}

// Where the words in a span's input are printed, if that is in one place.
export function spanOfWords(input) {
  const pattern = page && /\p{L}/u.test(input.value) && patternFor(input);
  const matches = pattern ? [...page.textContent.matchAll(pattern)] : [];
  return matches.length === 1 ? spanOf(page.textContent.slice(0, matches[0].index), matches[0][0]) : null;
}

export function selectedSpan() {
  const selection = getSelection();
  if (selection.isCollapsed || !page?.contains(selection.getRangeAt(0).commonAncestorContainer)) return null;
  const selected = selection.getRangeAt(0);
  const before = new Range();
  before.setStart(page, 0);
  before.setEnd(selected.startContainer, selected.startOffset);
  return spanOf(before.toString(), selected.toString());
}
