// What makes the question forms quicker and safer. They work without it.
"use strict";

const LONGEST_RETRY_MS = 8000;
// Nobody reads a new question this quickly, so a key that comes sooner was meant for the last one.
const UNREAD_MS = 350;
// A second tap counts as part of a double tap for as long, and as near, as systems usually allow.
const DOUBLE_TAP_MS = 500;
const DOUBLE_TAP_PX = 48;

const step = () => document.getElementById("step");
const notSaved = () => document.getElementById("not-saved");
const question = () => document.querySelector("[data-question]");
const fillable = () => document.querySelector("[data-draft]");
const valuesOf = (form) => Object.fromEntries(new FormData(form));

// For this tab only. Blocking cookies blocks it too.
function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(name));
  } catch {
    return null;
  }
}

function keep(name, value) {
  try {
    value ? sessionStorage.setItem(name, JSON.stringify(value)) : sessionStorage.removeItem(name);
  } catch {
    // Only a convenience is lost.
  }
}

// A press meant for one page never acts on the next.

let shownAt = Infinity;
let lastTap = recall("tap");
keep("tap", null);
let hasSent = false;
const isYoungerThan = (ms) => performance.now() - shownAt < ms;
const isUnread = () => hasSent && isYoungerThan(UNREAD_MS);

document.addEventListener("click", (event) => {
  if (!event.detail) return; // From the keyboard, or passed on by a label.
  const tap = { x: event.clientX, y: event.clientY };
  const isNear = lastTap && Math.hypot(tap.x - lastTap.x, tap.y - lastTap.y) < DOUBLE_TAP_PX;
  if (isNear && isYoungerThan(DOUBLE_TAP_MS)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else if (!sending) {
    lastTap = event.target.closest("button") ? tap : null;
  }
}, true);
addEventListener("pagehide", () => keep("tap", lastTap));

// The keys work only while focus is in the question, so they cannot trouble a screen reader.
document.addEventListener("keydown", (event) => {
  const presses = event.key === "Enter" || (event.key === " " && event.target.type !== "text");
  if (presses && isUnread()) event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const form = event.target === document.body ? question() : event.target.closest("form");
  const option = /^[1-9]$/.test(event.key) && form?.querySelectorAll("[data-keys] input")[event.key - 1];
  if (!option || form.hidden || sending || isUnread()) return;
  option.click();
  form.requestSubmit();
});

// What is sent is fixed when it is sent, and the page shows just that until it is saved.

let sending = null;
let retryMs = 0;
let retryTimer;

function fill(form, values) {
  for (const field of form.querySelectorAll("input:not([type=hidden]), select")) {
    if (field.type === "radio" || field.type === "checkbox") field.checked = values[field.name] === field.value;
    else field.value = values[field.name] ?? "";
    if (field.value && field.closest("details")) field.closest("details").open = true;
  }
  followNever();
}

function setSending(value) {
  sending = value;
  step().ariaBusy = Boolean(value);
  if (!value) retryMs = 0;
  notSaved().hidden = true;
}

document.addEventListener("submit", (event) => {
  if (!sending) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, true);

document.addEventListener("htmx:beforeRequest", (event) => {
  const { verb, path, formData } = event.detail.requestConfig;
  if (verb !== "post") {
    if (sending) event.preventDefault();
  } else if (!sending) {
    const shown = fillable() && valuesOf(fillable());
    hasSent = true;
    setSending({ path, values: Object.fromEntries(formData), shown });
  }
});

// Only one of this site's own steps may replace the form: never an error page.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const next = detail.xhr.getResponseHeader("Crowdsite-Step");
  const isPoll = detail.requestConfig.verb === "get";
  const isSame = next === step().querySelector("[data-waiting]")?.dataset.waiting;
  detail.shouldSwap = Boolean(next) && !(isPoll && isSame);
  if (next && !isPoll) setSending(null);
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const isRefused = detail.xhr.status === 403 || detail.xhr.status === 404;
  if (detail.requestConfig.verb === "get") {
    if (isRefused) location.reload();
  } else if (detail.xhr.getResponseHeader("Crowdsite-Step")) {
    return;
  } else if (isRefused) {
    sendPlainly();
  } else {
    notSaved().hidden = false;
    retryMs = Math.min(2 * retryMs || 1000, LONGEST_RETRY_MS);
    retryTimer = setTimeout(retry, retryMs);
  }
});

// Sending it again is safe: a question is answered only once.
function retry() {
  clearTimeout(retryTimer);
  if (!sending) return;
  const request = { source: step(), target: step(), values: sending.values };
  htmx.ajax("POST", sending.path, request).catch(() => {}); // A failure is heard as an event.
}
addEventListener("online", retry);

// Repeating cannot help. A plain request brings the page that explains it.
function sendPlainly() {
  const form = Object.assign(document.createElement("form"), { method: "post", action: sending.path });
  for (const [name, value] of Object.entries(sending.values)) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  }
  setSending(null);
  document.body.appendChild(form).submit();
}

addEventListener("beforeunload", (event) => {
  if (notSaved() && !notSaved().hidden) event.preventDefault();
});

// Filling in a question.

// "Never" leaves nothing to ask about the outcome.
function followNever() {
  const second = document.querySelector("[data-unless-never]");
  if (!second) return;
  const never = second.closest("form").elements.frequency.value === "0";
  second.hidden = second.querySelector("select").disabled = never;
}

// The browser would say what is missing in its own language, and not in the study's.
document.addEventListener("invalid", ({ target }) => {
  const { choose, fill: fillIn } = document.body.dataset;
  if (target.validity.valueMissing) target.setCustomValidity(target.type === "text" ? fillIn : choose);
}, true);

function forgetComplaints({ target }) {
  for (const field of target.form?.elements ?? []) field.setCustomValidity("");
}
document.addEventListener("click", forgetComplaints, true);

function noteInput(event) {
  forgetComplaints(event);
  if (!fillable()) return;
  if (sending) return sending.shown && fill(fillable(), sending.shown);
  lastTap = null;
  followNever();
  keep("draft", { of: fillable().dataset.draft, values: valuesOf(fillable()) });
}
document.addEventListener("input", noteInput);
document.addEventListener("change", noteInput);

// A new step.

function showQuestion(isShown) {
  question().hidden = step().querySelector(".progress").hidden = !isShown;
}

function begin() {
  shownAt = performance.now();
  const draft = recall("draft");
  if (draft && draft.of === fillable()?.dataset.draft) fill(fillable(), draft.values);
  else keep("draft", null);
  followNever();
  if (document.querySelector("[data-exit], [data-afterwards]")) document.querySelector("[data-return-task]")?.remove();
  const goOn = document.querySelector("[data-go-on]");
  if (goOn) {
    goOn.hidden = false;
    showQuestion(false);
  }
}
document.addEventListener("DOMContentLoaded", begin);
addEventListener("pageshow", ({ persisted }) => persisted && begin());

function announce() {
  const news = [...step().querySelectorAll("[data-announce]")].filter((each) => !each.parentElement.hidden);
  document.getElementById("announcer").textContent = news.map((each) => each.textContent).join(" ");
  const invalid = step().querySelector("[aria-invalid]");
  const first = invalid ?? step().querySelector("[data-go-on], [autofocus]");
  first?.focus({ preventScroll: !invalid });
  if (!invalid) scrollTo(0, 0);
}

document.addEventListener("htmx:afterSwap", () => {
  begin();
  announce();
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-go-on]")) return;
  target.closest("[data-feedback]").remove();
  showQuestion(true);
  begin();
  announce();
});
