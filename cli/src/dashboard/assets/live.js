// Keeps a page fresh: fetches it again, and swaps the parts that are marked `data-live`.
// No value is ever parsed here, so no number can be rounded.
"use strict";

const INTERVAL_MS = 2000;
const PATIENCE_MS = 15000;

/** Whether swapping `part` would move a row from under the pointer, or drop a selection. */
function isInUse(part) {
  const selection = getSelection();
  const hasSelection = !selection.isCollapsed && selection.containsNode(part, true);
  const isPointedAt = matchMedia("(hover: hover)").matches && part.querySelector("tr a:hover") !== null;
  return hasSelection || isPointedAt;
}

/** Keeps the keyboard's place. If the link that has the focus would vanish, the part stays as it is. */
function swap(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const isSame = (other) => other.getAttribute("href") === focused.getAttribute("href");
  const successor = focused && [...fresh.querySelectorAll(focused.localName)].find(isSame);
  if (focused && !successor) {
    return;
  }
  part.replaceChildren(...fresh.childNodes);
  successor?.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.origin + location.pathname + location.search, {
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const isOurs = page.getElementById("outage") !== null;
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh && fresh.innerHTML !== part.innerHTML && !isInUse(part)) {
      swap(part, fresh);
    }
  }
  return isOurs;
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
