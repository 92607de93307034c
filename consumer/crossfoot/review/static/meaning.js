// Shows what the edits mean: how a typed number or date will be read, and the heading, the payment and the comparison
// with a duplicate as they will be. The server works these out, so there is one grammar.

const form = document.getElementById("decision");
const PAUSE_MS = 200;
const timers = new Map();

function hintOf(input) {
  if (!input.nextElementSibling?.matches("output")) input.after(document.createElement("output"));
  return input.nextElementSibling;
}

async function ask(input) {
  const address = new URL(form.dataset.meaning, location);
  const text = input.value.trim();
  const query = { path: input.name, text, was: input.dataset.was, currency: form.elements.currency?.value ?? "" };
  for (const [name, value] of Object.entries(query)) address.searchParams.set(name, value);
  const answer = await fetch(address).then((response) => response.json()).catch(() => null);
  if (answer && input.value.trim() === text) hintOf(input).textContent = answer.text;
}

// `isSettled` is for a value of Crossfoot's own, which is not in the page's notation.
export function showMeaning(input, isSettled) {
  if (!input.matches("input.number, input.date")) return;
  for (const answer of form.querySelectorAll(`[name="${CSS.escape(`meant.${input.name}`)}"]`)) {
    (answer.closest("fieldset.question") ?? answer).remove();
  }
  clearTimeout(timers.get(input));
  hintOf(input).textContent = "";
  if (isSettled) {
    const answer = Object.assign(document.createElement("input"), { type: "hidden", name: `meant.${input.name}` });
    form.append(Object.assign(answer, { value: input.value }));
  } else if (input.matches(".changed")) {
    timers.set(input, setTimeout(ask, PAUSE_MS, input));
  }
}

let previews = 0;

async function preview(number) {
  const body = new URLSearchParams(new FormData(form));
  const answer = await fetch(form.dataset.preview, { method: "POST", body }).then((response) => response.json()).catch(() => null);
  if (number !== previews) return;
  // Without an answer no sum is better than an old one.
  for (const each of document.querySelectorAll(answer ? "[data-shows]" : ".payment")) {
    each.textContent = answer?.texts[each.dataset.shows] ?? "";
  }
  for (const [name, rows] of Object.entries(answer?.twins ?? {})) {
    form.querySelector(`[data-twin="${CSS.escape(name)}"] tbody`)?.replaceChildren(...rows.map(twinRow));
  }
}

function twinRow([label, ours, theirs, differs]) {
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const row = element("tr", { className: differs ? "differs" : "" });
  row.append(element("th", { scope: "row", textContent: differs ? `${label} ≠` : label }));
  row.append(...[ours, theirs].map((textContent) => element("td", { dir: "auto", textContent })));
  return row;
}

form.addEventListener("input", ({ target }) => {
  if (target.matches("[name=note], [name=override]")) return;
  clearTimeout(timers.get(form));
  timers.set(form, setTimeout(preview, PAUSE_MS, ++previews));
});
