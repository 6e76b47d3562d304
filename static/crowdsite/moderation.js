// Deciding new terms by keyboard, with no page load in between. The page works without it.
"use strict";
{
  const main = document.getElementById("main");
  // Nobody reads a group this quickly, so an earlier press was meant for the last one.
  const READING_MS = 250;
  const REGROUP_MS = 2000;
  const TIMEOUT_MS = 30000;
  let place = 0;
  let shownAt = -Infinity;
  let isTouched = false;

  const groups = () => [...main.querySelectorAll("[data-group]")];

  function choose(wanted, focus = true) {
    const all = groups();
    place = Math.max(0, Math.min(wanted, all.length - 1));
    all.forEach((group, n) => (group.ariaCurrent = n === place ? "true" : null));
    if (!focus) return;
    all[place]?.focus({ preventScroll: true });
    all[place]?.scrollIntoView({ block: "nearest" });
  }

  function prepare() {
    main.querySelector("[data-needs-script]")?.removeAttribute("hidden");
    choose(place, false);
    if (!isTouched && main.querySelector("[data-basis=reading]")) setTimeout(regroup, REGROUP_MS);
  }

  // The page's new content, unless the answer is another page, such as that for a stale form.
  async function fetched(address, options) {
    try {
      const response = await fetch(address, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
      if (response.status !== 200 || new URL(response.url).pathname !== location.pathname) return null;
      return new DOMParser().parseFromString(await response.text(), "text/html").getElementById("main");
    } catch {
      return null;
    }
  }

  // Ticks that were taken off stay off, in whatever group their terms now are.
  function show(content, decided) {
    const unticked = [...main.querySelectorAll("[name=also]:not(:checked)")].filter((box) => box.form !== decided);
    main.replaceChildren(...content.childNodes);
    for (const { value } of unticked) main.querySelector(`[name=also][value="${value}"]`)?.click();
    shownAt = performance.now();
    prepare();
  }

  // Groups must not change under someone's hand.
  async function regroup() {
    const content = isTouched ? null : await fetched(location.href);
    if (content && !isTouched) show(content);
  }
  for (const name of ["keydown", "pointerdown"]) addEventListener(name, () => (isTouched = true));

  main.addEventListener("submit", async (event) => {
    const { target: form, submitter } = event;
    if (!form.matches("[data-group], [data-decision]") || form.dataset.plainly) return;
    event.preventDefault();
    if (main.ariaBusy || performance.now() - shownAt < READING_MS) return;
    main.ariaBusy = "true";
    const body = new URLSearchParams(new FormData(form, submitter));
    const content = await fetched(form.getAttribute("action") ?? location.href, { method: "POST", body });
    main.ariaBusy = null;
    if (!content) {
      // The browser then shows what went wrong. The form's token keeps it from acting twice.
      form.dataset.plainly = "yes";
      form.requestSubmit(submitter);
      return;
    }
    const before = new Set(groups().map((group) => group.dataset.term));
    show(content, form);
    const returned = groups().findIndex((group) => !before.has(group.dataset.term));
    choose(form.matches("[data-decision]") && returned >= 0 ? returned : place);
    main.querySelector("[role=alert]")?.scrollIntoView({ block: "center" });
  });

  main.addEventListener("focusin", ({ target }) => {
    const group = target.closest("[data-group]");
    if (group) choose(groups().indexOf(group), false);
  });

  document.addEventListener("keydown", (event) => {
    if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
      if (event.key === "Escape") choose(place);
      return;
    }
    // Enter on a tick would press the form's first button.
    if (event.key === "Enter" && event.target.name === "also") event.preventDefault();
    if (event.ctrlKey || event.metaKey || event.altKey || main.ariaBusy) return;
    // By the key's place where its sign depends on Shift, or on a layout of another script.
    const digit = /^Digit(\d)$/.exec(event.code)?.[1];
    const letter = /^[ -~]$/.test(event.key) ? event.key : event.code.replace("Key", "");
    const key = digit ? (event.shiftKey ? `shift ${digit}` : digit) : letter.toLowerCase();
    if (key === "j" || key === "k") return choose(place + (key === "j" ? 1 : -1));
    const control = key === "u"
      ? main.querySelector("[data-own] button")
      : groups()[place]?.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (!control || event.repeat) return;
    event.preventDefault();
    if (key === "e") {
      control.closest("details").open = true;
      control.focus();
    } else {
      control.click();
    }
  });

  prepare();
}
