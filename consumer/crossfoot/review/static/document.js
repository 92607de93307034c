import { restoreDraft } from "./drafts.js";
import { bind, edit, step } from "./keys.js";
import { showMeaning } from "./meaning.js";
import { selectedSpan, showOnPage, spanOfWords } from "./page.js";
import { isRepeat } from "./repeat.js";

const form = document.getElementById("decision");
const annotations = [...form.querySelectorAll("[data-annotation]")];
const override = form.elements.override;
const accounts = [...form.querySelectorAll("[name=confirmed_account]")];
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

function showChange(input) {
  const changed = input.value.trim() !== input.dataset.was.trim().replaceAll("\r\n", "\n");
  input.classList.toggle("changed", changed);
  const former = input.closest(".field")?.querySelector("del");
  if (former && !input.matches(".prose")) former.textContent = changed ? input.dataset.was : "";
  for (const button of form.querySelectorAll("[data-offer]")) {
    button.setAttribute("aria-pressed", fieldOf(button).value === button.dataset.offer);
  }
}

function put(input, value, isSettled = false) {
  input.value = value;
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
  row.classList.add("added");
  const following = (number) => Number(number) + 1;
  blank.cells[0].textContent = following(blank.cells[0].textContent);
  for (const input of blank.querySelectorAll("input")) {
    input.name = input.name.replace(/\d+/, following);
    input.ariaLabel = input.ariaLabel.replace(/\d+/, following);
  }
  row.querySelector("input").focus();
}

form.addEventListener("click", ({ target }) => {
  point(target.closest("[data-annotation]"));
  const button = target.closest("button");
  if (button?.matches("[data-offer]")) take(button);
  if (button?.matches("[data-add]")) addLine(button.closest("section"));
  if (button?.matches("[data-span]") && selectedSpan()) put(form.elements[button.dataset.span], selectedSpan());
});

form.addEventListener("input", ({ target, detail }) => {
  // The override is for the findings that are shown, and another edit may give others.
  if (override && !accounts.length && target.matches("[data-was], tbody *")) override.parentElement.hidden = true;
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
  if (target === override || (decides && !target.closest("a") && !document.querySelector(":popover-open"))) {
    event.preventDefault();
    target.blur(); // which completes the field's edit
    // A key that is held down must not go on to book the next document.
    if (!event.repeat) form.querySelector(target === override ? "[value=override]" : "#accept")?.click();
  } else if (target.matches("input[data-was]")) {
    event.preventDefault();
    edit(step(inputs(), target, event.shiftKey ? -1 : 1));
  }
});

form.addEventListener("submit", (event) => {
  const act = event.submitter?.value;
  const books = act === "accept" || act === "override";
  // An edit may do away with the bank change, which only the register can tell.
  const asks = act === "override" || (act === "accept" && accounts.length && !form.querySelector(".changed"));
  const lacking = asks && (accounts.find((box) => !box.checked) ?? (!override.value.trim() && override));
  if (books && isRepeat()) {
    event.preventDefault();
  } else if (lacking) {
    event.preventDefault();
    const advice = lacking === override ? "Give a reason: it is recorded with the booking." : "Confirm the new account.";
    lacking.setCustomValidity(advice);
    lacking.reportValidity();
    lacking.addEventListener("input", () => lacking.setCustomValidity(""), { once: true });
  } else if (asks && act === "accept") {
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

addEventListener("beforeunload", (event) => {
  if (!form.hasAttribute("aria-busy") && form.querySelector("tbody :checked, tr.added")) event.preventDefault();
});

for (const [key, by] of [["j", 1], ["k", -1]]) {
  bind(key, () => {
    point(step(annotations, current, by));
    current?.focus();
  });
}
bind("e", () => edit(fieldOf(current) ?? inputs().find((input) => !input.matches("select"))));
annotations.slice(0, 9).forEach((annotation, index) => {
  bind(String(index + 1), () => {
    point(annotation);
    const offer = annotation.querySelector("[data-offer]");
    if (offer) take(offer);
    else if (fieldOf(annotation)) edit(fieldOf(annotation));
  });
});

for (const input of form.querySelectorAll(".changed")) showChange(input);
restoreDraft(put);
for (const button of form.querySelectorAll("[data-armed]")) button.disabled = false;
if (!form.querySelector(".settled")) point(annotations[0]);
