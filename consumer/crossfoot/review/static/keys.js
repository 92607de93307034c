// Single-key shortcuts. An element with data-key is pressed by that key; a page adds others with `bind`.

const SWITCHED_OFF = "crossfoot-single-keys-off";
const bindings = new Map();

export function bind(key, action) {
  bindings.set(key, action);
}

export function isTyping(element) {
  return element.matches("input:not([type=checkbox], [type=radio]), textarea, select");
}

export function edit(input) {
  input.focus();
  input.select?.();
}

// The neighbour of `current` among `items`, stopping at either end.
export function step(items, current, by) {
  const index = items.indexOf(current);
  return items[index < 0 ? 0 : Math.min(Math.max(index + by, 0), items.length - 1)];
}

function actionFor(key) {
  const element = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (!element) return bindings.get(key);
  return () => (isTyping(element) ? edit(element) : element.click());
}

document.addEventListener("keydown", (event) => {
  if (isTyping(event.target)) {
    if (event.key === "Escape" && !event.isComposing) event.target.blur();
    return;
  }
  const withModifier = (event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState("AltGraph");
  const covered = document.querySelector(":popover-open") && event.key !== "?";
  if (withModifier || covered || localStorage.getItem(SWITCHED_OFF)) return;
  const action = actionFor(event.key);
  if (action) {
    event.preventDefault();
    action();
  }
});

const singleKeys = document.getElementById("single-keys");
if (singleKeys) {
  singleKeys.checked = !localStorage.getItem(SWITCHED_OFF);
  singleKeys.addEventListener("change", () => localStorage.setItem(SWITCHED_OFF, singleKeys.checked ? "" : "yes"));
}
