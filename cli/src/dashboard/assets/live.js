// Keeps a page fresh: fetches it again, and swaps the parts that are marked `data-live`.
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

/** Keeps the keyboard's place, on the same link if that is still there. */
function swap(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const isSame = (other) => other.getAttribute("href") === focused.getAttribute("href");
  const successor = focused && [...fresh.querySelectorAll(focused.localName)].find(isSame);
  const since = heldSince.get(part.id) ?? Date.now();
  const wouldDisturb = isInUse(part) || (focused && focused !== part && !successor);
  if (wouldDisturb && Date.now() - since < LONGEST_HOLD_MS) {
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
  const parts = document.querySelectorAll("[data-live]");
  const path = parts.length > 1 ? location.pathname + location.search : parts[0].dataset.source;
  const response = await fetch(location.origin + path, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    if (fresh && fresh.innerHTML !== part.innerHTML) {
      swap(part, fresh);
    }
  }
  return page.getElementById("outage") !== null;
}

async function keepFresh() {
  // A page that answers a form has no address to fetch.
  while (!location.pathname.endsWith("/change")) {
    await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
    if (!document.hidden) {
      document.getElementById("offline").hidden = await refresh().catch(() => false);
    }
  }
}

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    search.focus();
  }
});

keepFresh();
