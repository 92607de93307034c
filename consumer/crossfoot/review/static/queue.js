import { bind, edit, isTyping, step } from "./keys.js";

const REFRESH_MS = 15_000;
const rows = [...document.querySelectorAll("a.row")];
const search = document.getElementById("search");

bind("j", () => step(rows, document.activeElement, 1)?.focus());
bind("k", () => step(rows, document.activeElement, -1)?.focus());

for (const link of rows) {
  link.closest("tr").addEventListener("click", (event) => {
    if (!event.target.closest("a") && getSelection().isCollapsed) link.click();
  });
}

// Only an empty list refreshes itself: rows must not move under the cursor.
if (!rows.length) setInterval(() => isTyping(document.activeElement) || location.reload(), REFRESH_MS);

// The fragment would otherwise outlive the search, and take the focus from its results.
if (location.hash === "#search") {
  history.replaceState(null, "", location.pathname + location.search);
  edit(search);
} else {
  rows[0]?.focus({ preventScroll: true });
}
