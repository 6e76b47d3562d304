// Small conveniences for the researchers' pages. They work without it.
"use strict";

document.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-print]")) print();
  if (target.matches("[data-copy]")) {
    const field = target.parentElement.querySelector("input");
    field.select();
    // There is no clipboard over plain HTTP. The text is then selected, ready to copy.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(field.value);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 2000);
  }
});

let unsaved = false;
document.addEventListener("input", ({ target }) => (unsaved ||= Boolean(target.closest("[data-warn-unsaved]"))));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

// The second half of a double click may land on the next page, or on the next row.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
}, true);

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  else if (event.target.matches("[data-warn-unsaved]")) unsaved = false;
});

document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-submit-on-change]")) {
    sessionStorage.setItem("focus", target.id);
    target.form.requestSubmit();
  }
  // Refuse a file before it has been uploaded in vain.
  if (target.dataset.maxMegabytes) {
    const limit = target.dataset.maxMegabytes;
    const tooLarge = [...target.files].reduce((sum, file) => sum + file.size, 0) > limit * 2 ** 20;
    target.setCustomValidity(tooLarge ? `${target.files.length > 1 ? "Together, these are" : "This file is"} larger than the limit of ${limit} MB.` : "");
    target.reportValidity();
  }
});
document.getElementById(sessionStorage.getItem("focus"))?.focus();
sessionStorage.removeItem("focus");

// A page that refreshes itself must not move under someone's hand.
function isInUse(live) {
  const focused = document.activeElement;
  return (
    !document.getElementById("keep-fresh").checked ||
    live.querySelector("details[open], button:hover") ||
    (focused.closest("#live, #masthead") && focused.matches(":focus-visible")) ||
    !getSelection().isCollapsed
  );
}

document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.target.id === "live" && (document.hidden || isInUse(event.target))) event.preventDefault();
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (new URL(detail.xhr.responseURL).pathname !== location.pathname) {
    detail.shouldSwap = false; // Signed out meanwhile.
    location.reload();
  } else if (detail.target.id === "live" && isInUse(detail.target)) {
    detail.shouldSwap = false;
  }
});

// A file that someone has waited for downloads by itself.
document.addEventListener("htmx:load", ({ target }) => target.querySelector("[data-follow]")?.click());
