// The one draft of a reviewer's work on a document. It stays in the tab until their decision is applied, and goes
// before whatever the server has entered in the form.

const form = document.getElementById("decision");
const WORDS = ["note", "override"];
const TICKS = "[name=confirmed_account]";
const CONTROLS = "[data-was], [name$='.remove']";

function keyOf({ dataset }) {
  return JSON.stringify(["draft", document.body.dataset.person, dataset.tenant, dataset.id]);
}

function valueOf(control) {
  return control.type === "checkbox" ? (control.checked ? "dropped" : "") : control.value;
}

function original(control) {
  return (control.dataset.was ?? "").replaceAll("\r\n", "\n");
}

// A number or date whose meaning is settled is kept as that meaning, so that it is never read in another notation.
function editsInForm() {
  const data = new FormData(form);
  return [...form.querySelectorAll(CONTROLS)].flatMap((control) => {
    const meant = control.matches(".number, .date") ? data.get(`meant.${control.name}`) : null;
    const value = meant ?? valueOf(control);
    return value === original(control) ? [] : { name: control.name, label: control.ariaLabel, value, isSettled: !!meant };
  });
}

// `put` sets a control, and `controlFor` finds one by its name, adding lines if need be.
export function restoreDraft(put, controlFor) {
  const draft = { words: {}, ticks: {}, earlier: [], ...JSON.parse(sessionStorage.getItem(keyOf(form))) };
  const store = () => sessionStorage.setItem(keyOf(form), JSON.stringify(draft));
  const address = new URL(location);
  if (address.searchParams.has("afresh")) {
    delete draft.edits;
    address.searchParams.delete("afresh");
    history.replaceState(null, "", address);
  }
  // Edits to another version may be to other lines, so they are offered and not entered.
  if (draft.basis !== form.dataset.basis) {
    if (draft.edits?.length) draft.earlier = draft.edits;
    delete draft.edits;
    draft.basis = form.dataset.basis;
  }

  const enter = (edits) => {
    for (const { name, value, isSettled } of edits) {
      const control = controlFor(name);
      if (control && valueOf(control) !== value) put(control, value, isSettled);
    }
  };
  const everyLine = form.querySelector("[data-every-line]");
  if (everyLine && [...(draft.edits ?? []), ...draft.earlier].some(({ name }) => !controlFor(name))) {
    return location.replace(everyLine.href);
  }
  if (draft.edits) {
    const untouched = [...form.querySelectorAll(CONTROLS)].filter((one) => !draft.edits.some(({ name }) => name === one.name));
    enter([...untouched.map((control) => ({ name: control.name, value: original(control) })), ...draft.edits]);
  }
  for (const name of WORDS) if (form.elements[name]) form.elements[name].value = draft.words[name] ?? form.elements[name].value;
  for (const box of form.querySelectorAll(TICKS)) box.checked = draft.ticks[box.value] ?? box.checked;
  offerEarlier(draft.earlier, (isEntered) => {
    const edits = draft.earlier.splice(0);
    store();
    if (isEntered) enter(edits);
  });

  store();
  form.addEventListener("input", () => {
    for (const name of WORDS) if (form.elements[name]) draft.words[name] = form.elements[name].value;
    for (const box of form.querySelectorAll(TICKS)) draft.ticks[box.value] = box.checked;
    draft.edits = editsInForm();
    store();
  });
}

function offerEarlier(earlier, settle) {
  const notice = document.getElementById("earlier");
  const edits = earlier.filter(({ name, value }) => !form.elements[name] || valueOf(form.elements[name]) !== value);
  if (!edits.length) return;
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  notice.querySelector("dl").append(...edits.flatMap(({ label, value }) => [element("dt", label), element("dd", value || "removed")]));
  form.querySelector("[aria-label='Your edits']")?.remove();
  notice.hidden = false;
  notice.addEventListener("click", ({ target }) => {
    if (!target.dataset.earlier) return;
    notice.hidden = true;
    settle(target.dataset.earlier === "enter");
  });
}

// A reload shows the notice again, and must not end a draft that was begun since.
const done = document.getElementById("done");
if (done && !sessionStorage.getItem(done.dataset.decision)) {
  sessionStorage.setItem(done.dataset.decision, "done");
  sessionStorage.removeItem(keyOf(done));
}
document.getElementById("sign-out")?.addEventListener("submit", () => sessionStorage.clear());
