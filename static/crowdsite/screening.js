// Screening by keyboard. The page works without it.
"use strict";

// Nobody reads a record this quickly, so an earlier press was meant for the last one.
const READING_MS = 350;
let shownAt = performance.now();
document.addEventListener("htmx:afterSettle", () => (shownAt = performance.now()));
addEventListener("pageshow", () => (shownAt = performance.now()));

document.addEventListener("submit", (event) => {
  if (event.target.matches("[data-keys]") && performance.now() - shownAt < READING_MS) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.key.length !== 1) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("summary")) {
    control.parentElement.open = true;
    control.parentElement.querySelector("textarea").focus();
  } else {
    control.click();
  }
});
