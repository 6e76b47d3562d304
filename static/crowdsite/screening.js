// Screening by keyboard. The page works without it.
"use strict";

// Nobody reads a record this quickly, so an earlier press was meant for the last one.
const READING_MS = 350;
let shownAt = performance.now();
document.addEventListener("htmx:afterSettle", () => (shownAt = performance.now()));
addEventListener("pageshow", () => (shownAt = performance.now()));

// While one vote is on its way, a second press decides nothing.
const SENDING_MS = 3000;
document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-keys]")) return;
  if (performance.now() - shownAt < READING_MS) event.preventDefault();
  else shownAt = performance.now() + SENDING_MS;
});

// Whoever opens the note is about to type, and those letters must not be taken for votes.
document.addEventListener("click", (event) => {
  const details = event.target.closest("summary[data-key]")?.parentElement;
  if (!details || (details.open && event.isTrusted)) return;
  event.preventDefault();
  details.open = true;
  details.querySelector("textarea").focus();
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.key.length !== 1) return;
  const key = `[data-key="${CSS.escape(event.key.toLowerCase())}"]`;
  const control = document.querySelector(`[data-keys] ${key}, a${key}`);
  if (!control) return;
  event.preventDefault();
  control.click();
});
