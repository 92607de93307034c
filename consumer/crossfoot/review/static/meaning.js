// Shows how a typed number or date will be read. The server reads it, so there is one grammar.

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
