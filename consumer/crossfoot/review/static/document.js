import { restoreDraft } from "./drafts.js";
import { bind, edit, step } from "./keys.js";
import { showMeaning } from "./meaning.js";
import { selectedSpan, showOnPage, spanOfWords } from "./page.js";
import { isRepeat } from "./repeat.js";

const form = document.getElementById("decision");
const annotations = [...form.querySelectorAll("[data-annotation]")];
const override = form.elements.override;
const ticks = [...form.querySelectorAll(".override [type=checkbox]")];
let current;

function fieldOf(element) {
  return element?.dataset.field ? form.elements[element.dataset.field] : null;
}

function inputs() {
  return [...form.querySelectorAll("[data-was]")].filter((input) => input.checkVisibility());
}

function point(annotation) {
  if (!annotation) return;
  current = annotation;
  for (const each of annotations) each.classList.toggle("current", each === annotation);
  for (const mark of document.querySelectorAll("[data-annotations]")) {
    mark.classList.toggle("current", mark.dataset.annotations.split(" ").includes(annotation.dataset.annotation));
  }
  document.querySelector(".source .current")?.scrollIntoView({ block: "nearest" });
}

function wordsFor(input, value) {
  return [...(input.options ?? [])].find((option) => value && option.value === value)?.text ?? value;
}

function showChange(input) {
  const changed = input.value.trim() !== input.dataset.was.trim().replaceAll("\r\n", "\n");
  input.classList.toggle("changed", changed);
  const former = input.closest(".field")?.querySelector("del");
  if (former && !input.matches(".prose")) former.textContent = changed ? wordsFor(input, input.dataset.was) : "";
  for (const button of form.querySelectorAll("[data-offer]")) {
    button.setAttribute("aria-pressed", fieldOf(button).value === button.dataset.offer);
  }
}

function put(input, value, isSettled = false) {
  if (input.type === "checkbox") input.checked = Boolean(value);
  else input.value = value;
  input.dispatchEvent(new CustomEvent("input", { bubbles: true, detail: { isSettled } }));
  input.scrollIntoView({ block: "nearest" });
}

// Pressing it again takes the suggestion back.
function take(button) {
  const input = fieldOf(button);
  put(input, input.value === button.dataset.offer ? input.dataset.was : button.dataset.offer, true);
}

function addLine(section) {
  const blank = section.querySelector("template").content.firstElementChild;
  const row = section.querySelector("tbody").appendChild(blank.cloneNode(true));
  const following = (number) => Number(number) + 1;
  blank.cells[0].textContent = following(blank.cells[0].textContent);
  for (const input of blank.querySelectorAll("input")) {
    input.name = input.name.replace(/\d+/, following);
    input.ariaLabel = input.ariaLabel.replace(/\d+/, following);
  }
  return row;
}

function controlFor(name) {
  const [, table, index] = name.match(/^(\w+)\[(\d+)\]/) ?? [];
  const section = table && form.querySelector(`.lines.${table}:has(template)`);
  const nextIndex = () => Number(section.querySelector("template").content.querySelector("input").name.match(/\d+/)[0]);
  while (section && nextIndex() <= index) addLine(section);
  return form.elements[name];
}

form.addEventListener("click", ({ target }) => {
  point(target.closest("[data-annotation]"));
  const button = target.closest("button");
  if (button?.matches("[data-offer]")) take(button);
  if (button?.matches("[data-add]")) addLine(button.closest("section")).querySelector("input").focus();
  if (button?.matches("[data-span]") && selectedSpan()) put(form.elements[button.dataset.span], selectedSpan());
});

form.addEventListener("input", ({ target, detail }) => {
  if (!target.matches("[data-was]")) return;
  showChange(target);
  showMeaning(target, detail?.isSettled);
  if (target.matches("input")) showOnPage(target);
});

form.addEventListener("change", ({ target }) => {
  if (target.matches(".span") && spanOfWords(target)) put(target, spanOfWords(target));
});

form.addEventListener("focusin", ({ target }) => {
  if (!target.matches("input[data-was]")) return;
  if (fieldOf(current) !== target) point(annotations.find((annotation) => fieldOf(annotation) === target));
  showOnPage(target);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  const { target } = event;
  const decides = event.ctrlKey || event.metaKey;
  // Enter alone decides nothing, even after a reason: it may end text that was meant for somewhere else.
  if (decides && !target.closest("a") && !document.querySelector(":popover-open")) {
    event.preventDefault();
    target.blur(); // which completes the field's edit
    // A key that is held down must not go on to book the next document.
    if (!event.repeat) form.querySelector(target.closest(".override") ? "[value=override]" : "#accept")?.click();
  } else if (target === override) {
    advise(override, "Press Ctrl and Enter to book it with this reason.");
  } else if (target.matches("input[data-was]")) {
    event.preventDefault();
    edit(step(inputs(), target, event.shiftKey ? -1 : 1));
  }
});

function advise(control, advice) {
  control.setCustomValidity(advice);
  control.reportValidity();
  control.addEventListener("input", () => control.setCustomValidity(""), { once: true });
}

// The control that still needs an answer before the document is booked, with what to say there.
function lacking(overrides) {
  const method = form.querySelector(".flagged[name=payment_method]");
  if (method?.value === "") return [method, "Say how this bill is paid."];
  const box = overrides && ticks.find((each) => !each.checked);
  if (box) return [box, "Tick this first."];
  if (overrides && !override.value.trim()) return [override, "Give a reason: it is recorded with the booking."];
}

form.addEventListener("submit", (event) => {
  const act = event.submitter?.value;
  // An edit may do away with the bank change, which only the register can tell.
  const confirmsAccount = act === "accept" && form.elements.confirmed_account && !form.querySelector(".changed");
  const unanswered = (act === "accept" || act === "override") && lacking(act === "override" || confirmsAccount);
  if (event.submitter?.closest(".actions") && isRepeat()) {
    event.preventDefault();
  } else if (unanswered) {
    event.preventDefault();
    advise(...unanswered);
  } else if (confirmsAccount) {
    event.preventDefault();
    form.querySelector("[value=override]").focus();
  } else {
    form.setAttribute("aria-busy", "true");
  }
});

const picture = document.querySelector(".original img");
picture?.decode().catch(() => {
  picture.parentElement.hidden = true;
  document.querySelector(".original .viewer").hidden = false;
});

for (const [key, by] of [["j", 1], ["k", -1]]) {
  bind(key, () => {
    point(step(annotations, current, by));
    current?.focus();
  });
}
bind("o", () => {
  if (!override) return form.querySelector("[data-why-not]").focus();
  override.parentElement.hidden = false;
  edit(override);
});
bind("e", () => edit(fieldOf(current) ?? inputs().find((input) => !input.matches("select"))));
annotations.slice(0, 9).forEach((annotation, index) => {
  bind(String(index + 1), () => {
    point(annotation);
    const offer = annotation.querySelector(":scope > [data-offer]");
    if (offer) take(offer);
    else if (fieldOf(annotation)) edit(fieldOf(annotation));
  });
});

for (const input of form.querySelectorAll(".changed")) showChange(input);
restoreDraft(put, controlFor);
if (override?.value) override.parentElement.hidden = false;
for (const button of form.querySelectorAll("[data-armed]")) button.disabled = false;
if (!form.querySelector(".settled")) point(annotations[0]);
