// A key or a click that was meant for the screen before must not decide this one.

const form = document.getElementById("decision");
const QUIET_MS = 3000;
let wary = form.matches(".follows");
let lastPress = performance.now();

function isPress(event) {
  return event.type === "keydown"
    ? ["Enter", "Control", "Meta"].includes(event.key)
    : Boolean(event.target.closest(".actions button"));
}

for (const type of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(type, (event) => (wary &&= isPress(event)), { capture: true, passive: true });
}

export function isRepeat() {
  // Each press that comes too soon starts the wait again, so that hammering never gets through.
  const tooSoon = wary && performance.now() - lastPress < QUIET_MS;
  lastPress = performance.now();
  document.getElementById("too-soon").hidden = !tooSoon;
  return tooSoon;
}
