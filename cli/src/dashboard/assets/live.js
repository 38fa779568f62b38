// Keeps a page fresh: fetches its source, and swaps the parts that are marked `data-live`.
// No value is ever parsed here, so no number can be rounded.
"use strict";

const INTERVAL_MS = 2000;
const PATIENCE_MS = 15000;
/** A part that is in use is left alone for this long, but must not show old data for ever. */
const LONGEST_HOLD_MS = 10000;
/** Since when each part has been left alone, by its id. */
const heldSince = new Map();

/** Whether swapping `part` would move a row from under the pointer, or drop a selection. */
function isInUse(part) {
  const selection = getSelection();
  const hasSelection = !selection.isCollapsed && selection.containsNode(part, true);
  const isPointedAt = matchMedia("(hover: hover)").matches && part.querySelector("tr a:hover") !== null;
  return hasSelection || isPointedAt;
}

// Swedish writes a time as 2027-01-31 08:00:00.
const LOCAL_TIME = new Intl.DateTimeFormat("sv-SE", { dateStyle: "short", timeStyle: "medium" });
const LOCAL_ZONE = new Intl.DateTimeFormat("en-US", { timeZoneName: "shortOffset" });

/** Only the browser knows the viewer's zone. */
function showLocalTimes(page) {
  for (const time of page.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    const zone = LOCAL_ZONE.formatToParts(date).find((part) => part.type === "timeZoneName");
    time.textContent = `${LOCAL_TIME.format(date)} ${zone.value}`;
  }
}

/** Keeps the keyboard's place, on the same link if that is still there. */
function swap(part, fresh, mustSwap) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const isSame = (other) => other.getAttribute("href") === focused.getAttribute("href");
  const successor = focused && [...fresh.querySelectorAll(focused.localName)].find(isSame);
  const since = heldSince.get(part.id) ?? Date.now();
  const wouldDisturb = isInUse(part) || (focused && focused !== part && !successor);
  if (wouldDisturb && !mustSwap && Date.now() - since < LONGEST_HOLD_MS) {
    heldSince.set(part.id, since);
    return;
  }
  heldSince.delete(part.id);
  part.replaceChildren(...fresh.childNodes);
  if (focused) {
    part.tabIndex = -1;
    (successor ?? part).focus({ preventScroll: true });
  }
}

/** Says whether the dashboard has answered. */
async function refresh() {
  const main = document.getElementById("main");
  const outage = document.getElementById("outage");
  const path = main.dataset.source ?? outage.dataset.source;
  const response = await fetch(location.origin + path, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.getElementById("outage")) {
    return false;
  }
  showLocalTimes(page);
  const source = page.getElementById("main").dataset.source;
  if (main.dataset.source && page.title !== document.title) {
    // A page that could not be shown has come back, or the other way round.
    document.title = page.title;
    document.body.replaceWith(page.body);
    return true;
  }
  const isLastRefresh = main.dataset.source && !source;
  for (const part of main.dataset.source ? document.querySelectorAll("[data-live]") : [outage]) {
    const fresh = page.getElementById(part.id);
    if (fresh && fresh.innerHTML !== part.innerHTML) {
      swap(part, fresh, isLastRefresh);
    }
  }
  if (source) {
    main.dataset.source = source;
  } else {
    delete main.dataset.source;
  }
  return true;
}

async function keepFresh() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
    if (!document.hidden) {
      const hasAnswered = await refresh().catch(() => false);
      document.getElementById("offline").hidden = hasAnswered;
    }
  }
}

/** An address that is copied must not carry the token, and one that is reloaded must search again. */
function tidyAddress() {
  const address = new URL(document.URL);
  if (address.searchParams.has("token") || address.searchParams.has("reuse")) {
    address.searchParams.delete("token");
    address.searchParams.delete("reuse");
    history.replaceState(null, "", address);
  }
}

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    search.focus();
  }
});

showLocalTimes(document);
keepFresh();
tidyAddress();
