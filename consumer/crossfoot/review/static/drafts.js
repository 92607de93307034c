// What a reviewer has typed stays in the tab until their decision is applied: past a skip, a reload or a failed send.

const form = document.getElementById("decision");
const WORDS = ["note", "override"];

function keyOf({ dataset }) {
  return JSON.stringify(["draft", document.body.dataset.person, dataset.tenant, dataset.id]);
}

function save() {
  const draft = { words: {}, ...JSON.parse(sessionStorage.getItem(keyOf(form))) };
  for (const name of WORDS) if (form.elements[name]) draft.words[name] = form.elements[name].value;
  draft.basis = form.dataset.basis;
  draft.edits = [...form.querySelectorAll("[data-was]")].map((input) => [input.name, input.value]);
  sessionStorage.setItem(keyOf(form), JSON.stringify(draft));
}

export function restoreDraft(put) {
  const draft = JSON.parse(sessionStorage.getItem(keyOf(form)));
  // Edits to another reading may be to other lines, and those that a later refusal brings are the later ones.
  const editsFit = draft?.basis === form.dataset.basis && !form.matches(".afresh");
  for (const [name, value] of editsFit ? draft.edits : []) {
    if (form.elements[name] && form.elements[name].value !== value) put(form.elements[name], value);
  }
  for (const name of WORDS) if (form.elements[name]) form.elements[name].value ||= draft?.words[name] ?? "";
  form.addEventListener("input", save);
}

const done = document.getElementById("done");
if (done) sessionStorage.removeItem(keyOf(done));
document.getElementById("sign-out")?.addEventListener("submit", () => sessionStorage.clear());
