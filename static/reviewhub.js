// Every page works without this. It adds keys, live updates that leave a person's work alone, and small comforts.
"use strict";

const root = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const isShown = (element) => element.checkVisibility();
const TYPING = "textarea, select, input:not([type=radio], [type=checkbox])";

// The server shows times in the zone that this cookie names.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const zoneCookie = `reviewhub_zone=${encodeURIComponent(zone)}`;
const knowsZone = () => document.cookie.split("; ").includes(zoneCookie);
if (!knowsZone()) {
  document.cookie = `${zoneCookie}; path=/; max-age=31536000; samesite=lax`;
  if (knowsZone() && root.dataset.zone && root.dataset.zone !== zone) location.reload();
}

// Keys: data-key="x" presses or focuses its element, and J, K and X work on rows that have data-row.

const keysSwitch = document.getElementById("keys-on");
root.classList.toggle("keys-off", localStorage.getItem("keys") === "off");
if (keysSwitch) {
  keysSwitch.checked = !root.classList.contains("keys-off");
  keysSwitch.addEventListener("change", () => {
    localStorage.setItem("keys", keysSwitch.checked ? "on" : "off");
    root.classList.toggle("keys-off", !keysSwitch.checked);
  });
}

function moveRow(step) {
  const rows = all("[data-row]");
  const at = rows.indexOf(document.activeElement.closest("[data-row]"));
  rows[at < 0 ? 0 : at + step]?.querySelector("a")?.focus();
}

let heldKey = null;

function press(element) {
  element.focus();
  if (element.matches(TYPING)) return;
  element.click();
  const next = element.dataset.then && all(element.dataset.then).find(isShown);
  if (next) next.focus();
  if (next?.matches("input")) next.select();
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.isComposing || event.altKey) return;
  const key = event.key?.toLowerCase();
  if (!event.repeat) heldKey = null;
  const submits = key === "enter" && (event.ctrlKey || event.metaKey || !target.matches("textarea"));
  // A held key must not carry on into the field or the page that it opened.
  if (event.repeat && (submits || key === heldKey)) {
    event.preventDefault();
  } else if (event.ctrlKey || event.metaKey) {
    const form = target.closest("form") ?? document.querySelector("form[data-main]");
    if (key !== "enter" || form?.method !== "post") return;
    event.preventDefault();
    form.requestSubmit(form.querySelector("button.primary"));
  } else if (key === "enter" && target.matches(".decision input")) {
    event.preventDefault(); // Only the button and Ctrl+Enter decide.
  } else if (key === "escape") {
    for (const menu of all(".menu[open]")) menu.open = false;
    if (target.matches(TYPING)) target.blur();
  } else if (!target.matches(TYPING) && !root.classList.contains("keys-off")) {
    const element = all("[data-key]").find((keyed) => keyed.dataset.key === key && !keyed.disabled);
    if (key === "j" || key === "k") moveRow(key === "j" ? 1 : -1);
    else if (event.repeat) return;
    else if (key === "x") target.closest("[data-row]")?.querySelector("[type=checkbox]")?.click();
    else if (element) {
      heldKey = key;
      press(element);
    } else return;
    event.preventDefault();
  }
});

// Clicks and forms

document.addEventListener("click", (event) => {
  const { target } = event;
  // The second click of a double click may land on the next page's button.
  if (event.detail > 1 && target.closest("form[method=post] button:not([type=button])")) event.preventDefault();
  for (const menu of all(".menu[open]")) if (!menu.contains(target)) menu.open = false;
  const row = target.closest("[data-row]");
  if (row && !target.closest("a, button, input, label") && !getSelection().toString()) row.querySelector("a")?.click();
  const preset = target.closest("[data-fills]");
  if (preset) {
    const field = document.getElementById(preset.dataset.fills);
    field.value = `${field.value} ${preset.textContent.trim()}`.trim();
    field.focus();
  }
  const copier = target.closest("[data-copies]");
  if (copier) {
    // navigator.clipboard is missing over plain HTTP. The selection also shows what was copied.
    getSelection().selectAllChildren(document.getElementById(copier.dataset.copies));
    document.execCommand("copy");
  }
  target.closest(".toasts .notice:not([id])")?.remove();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-selects-all]")) {
    for (const box of all("[data-row] [type=checkbox]", target.form)) box.checked = target.checked;
  }
  if (target.matches("form[data-submits-on-change] :is(select, [type=checkbox])")) target.form.requestSubmit();
  // The server would cut off a file that is too large before it could say so on the page.
  if (target.matches("[data-most-bytes]")) {
    target.setCustomValidity(target.files[0]?.size > target.dataset.mostBytes ? target.dataset.tooLarge : "");
    target.reportValidity();
  }
});

// Filters that are not set stay out of the address.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.matches("[data-submits-on-change]")) for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// A decision says whether its case's evidence was opened, if the page held any back. It may open on another page.
const OPENS_EVIDENCE = "#evidence :is(.exhibit summary, .exhibit a, .card-foot a)";
const openedKey = `opened ${location.pathname}`;
for (const name of ["click", "auxclick"]) {
  document.addEventListener(name, ({ target }) => target.closest(OPENS_EVIDENCE) && sessionStorage.setItem(openedKey, "1"));
}
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.matches("#decide") && document.querySelector(OPENS_EVIDENCE)) formData.set("evidence_opened", openedKey in sessionStorage);
});

document.addEventListener("input", ({ target }) => {
  const box = target.closest("[data-before]");
  box?.classList.toggle("changed", target.value !== box.dataset.before);
});

document.querySelector(`[aria-invalid=true], [data-focuses] :is(${TYPING}):not([type=hidden])`)?.focus();

// A form is sent once, however often it is clicked.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || event.defaultPrevented) return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 10000);
});
addEventListener("pageshow", () => all("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));

// Live updates: an element with data-live polls, once a minute while its tab is hidden. Nothing is replaced while
// it, or any data-region, holds work in hand.

function holdsWork(region) {
  const changed = (field) =>
    field.matches(TYPING)
      ? field === document.activeElement || (field.type !== "hidden" && field.value !== (field.defaultValue ?? field.value))
      : field.checked !== field.defaultChecked;
  const selection = getSelection();
  return (
    all("input, textarea, select", region).some(changed) ||
    region.querySelector(".menu[open], :popover-open") ||
    (!selection.isCollapsed && selection.containsNode(region, true))
  );
}

const lastSwapped = new Map();
let lastHiddenPoll = 0;
let openFolds = [];
const pollerOf = (event) => event.detail.requestConfig?.elt.matches("[data-live]") && event.detail.requestConfig.elt;
const foldName = (fold) => fold.id || fold.querySelector("summary").textContent;

document.addEventListener("htmx:beforeRequest", (event) => {
  if (!pollerOf(event) || !document.hidden) return;
  if (Date.now() - lastHiddenPoll < 60000) event.preventDefault();
  else lastHiddenPoll = Date.now();
});
document.addEventListener("htmx:beforeSwap", (event) => {
  const poller = pollerOf(event);
  if (!poller) return;
  const { detail } = event;
  const regions = [detail.target, ...all("[data-region]")];
  if (lastSwapped.get(poller.id) === detail.serverResponse || regions.some(holdsWork)) {
    detail.shouldSwap = false;
  } else {
    lastSwapped.set(poller.id, detail.serverResponse);
    openFolds = all("details[open]").map(foldName);
  }
});
document.addEventListener("htmx:afterSwap", () => {
  for (const fold of all("details")) fold.open ||= openFolds.includes(foldName(fold));
  openFolds = [];
});
document.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
  const offline = document.getElementById("offline");
  if (offline && xhr.status) offline.hidden = xhr.status < 500;
});
document.addEventListener("htmx:sendError", () => (document.getElementById("offline").hidden = false));

// An added effect makes the decision form as tall as the window, and a banner or a long title would push Submit out.
function revealSubmit({ target }) {
  const side = target.matches('.adding, [name="decision"][value="EDIT"]') && target.closest(".side");
  if (!side || !side.querySelector(".adding[open]") || getComputedStyle(side).position !== "sticky") return;
  side.scrollTop = side.scrollHeight;
  side.querySelector(".submit").scrollIntoView({ block: "nearest" });
}
for (const name of ["toggle", "change"]) document.addEventListener(name, revealSubmit, true);
