// Single-key shortcuts. An element with data-key is pressed by that key; a page adds others with `bind`.

const SWITCHED_OFF = "crossfoot-single-keys-off";
const TYPED_AT = "crossfoot-typed-at";
const TYPING_MS = 2000;
const bindings = new Map();
const typingNotice = document.getElementById("typing");
let typingTimer;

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

// A character that is no shortcut shows that someone takes the page for a text box. Until they stop, no key acts.
function setTyping(isOn) {
  clearTimeout(typingTimer);
  typingNotice.hidden = !isOn;
  if (!isOn) return sessionStorage.removeItem(TYPED_AT);
  sessionStorage.setItem(TYPED_AT, Date.now());
  document.querySelector(":popover-open")?.hidePopover();
  typingTimer = setTimeout(setTyping, TYPING_MS, false);
}

// The first letter of a text may have led to this page.
setTyping(Date.now() - sessionStorage.getItem(TYPED_AT) < TYPING_MS);
document.addEventListener("pointerdown", () => setTyping(false));
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isCharacter = [...key].length === 1;
  if (key === "Escape" || key === "Tab" || (key === "Enter" && (isTyping(target) || event.ctrlKey || event.metaKey))) setTyping(false);
  if (isTyping(target)) {
    if (isCharacter) sessionStorage.setItem(TYPED_AT, Date.now());
    if (key === "Escape" && !event.isComposing) target.blur();
    return;
  }
  if ((event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState("AltGraph")) return;
  const covered = document.querySelector(":popover-open") && key !== "?";
  const action = !covered && !localStorage.getItem(SWITCHED_OFF) && actionFor(key);
  const isSpaceForControl = key === " " && !target.matches("[name=act], [name=lesson]");
  if (typingNotice.hidden ? isCharacter && !action && !isSpaceForControl : isCharacter || key === "Enter") {
    event.preventDefault();
    setTyping(true);
  } else if (action) {
    event.preventDefault();
    action();
  }
});

const singleKeys = document.getElementById("single-keys");
if (singleKeys) {
  singleKeys.checked = !localStorage.getItem(SWITCHED_OFF);
  singleKeys.addEventListener("change", () => localStorage.setItem(SWITCHED_OFF, singleKeys.checked ? "" : "yes"));
}
