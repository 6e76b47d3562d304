// What makes the question forms quicker. They work without it.
"use strict";

const LONGEST_RETRY_MS = 8000;
let retryMs = 0;
let retryTimer;

const step = () => document.getElementById("step");
const notSaved = () => document.getElementById("not-saved");

// "Never" leaves nothing to ask about the outcome.
function followNever() {
  const second = document.querySelector("[data-unless-never]");
  if (!second) return;
  const never = second.closest("form").elements.frequency.value === "0";
  second.hidden = second.querySelector("select").disabled = never;
}
document.addEventListener("change", followNever);
addEventListener("pageshow", followNever);

// The keys work only while focus is in the question, so they cannot trouble a screen reader.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const form = event.target === document.body ? step()?.querySelector("form") : event.target.closest("form");
  const option = /^[1-7]$/.test(event.key) && form?.querySelectorAll("[data-keys] input")[event.key - 1];
  if (option && !form.classList.contains("htmx-request")) {
    option.checked = true;
    form.requestSubmit();
  }
});

// Only one of this site's own steps may replace the form: never an error page.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const next = detail.xhr.getResponseHeader("Crowdsite-Step");
  const stillWaiting = next === "wait" && step().querySelector("[data-waiting]");
  detail.shouldSwap = Boolean(next) && !stillWaiting;
});

document.addEventListener("htmx:beforeRequest", () => clearTimeout(retryTimer));

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const form = detail.requestConfig.elt;
  if (detail.xhr.getResponseHeader("Crowdsite-Step")) {
    retryMs = 0;
    notSaved().hidden = true;
  } else if (form instanceof HTMLFormElement) {
    retry(form, detail.requestConfig.triggeringEvent?.submitter, detail.xhr.status);
  }
});

// Sending it again is safe: a question is answered only once.
function retry(form, button, status) {
  if (status === 403 || status === 404) {
    // Repeating cannot help. A plain request brings the page that explains it.
    if (button?.name) form.append(Object.assign(document.createElement("input"), { type: "hidden", name: button.name, value: button.value }));
    form.submit();
    return;
  }
  notSaved().hidden = false;
  retryMs = Math.min(2 * retryMs || 1000, LONGEST_RETRY_MS);
  retryTimer = setTimeout(() => form.isConnected && form.requestSubmit(button), retryMs);
}

addEventListener("beforeunload", (event) => {
  if (notSaved() && !notSaved().hidden) event.preventDefault();
});

document.addEventListener("htmx:afterSwap", () => {
  followNever();
  const news = [...step().querySelectorAll("[data-announce]")].map((each) => each.textContent);
  document.getElementById("announcer").textContent = news.join(" ");
  const invalid = step().querySelector("[aria-invalid]");
  (invalid ?? step().querySelector("[autofocus]"))?.focus({ preventScroll: !invalid });
  if (!invalid) scrollTo(0, 0);
});
