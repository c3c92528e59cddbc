// Keeps the part of a page marked data-refresh="SECONDS" up to date, without disturbing anyone who is using it.
import { $, element } from "./page.js";

const stale = element("p", { className: "notice problem", role: "alert" });

export async function refresh() {
  const part = $("[data-refresh]");
  const answer = await fetch(location.href).catch(() => null);
  if (!answer?.ok) {
    stale.textContent = "This page could not be updated, and may be out of date. Reload it.";
    part.before(stale);
    return;
  }
  stale.remove();
  const fresh = $("[data-refresh]", new DOMParser().parseFromString(await answer.text(), "text/html"));
  if (fresh.isEqualNode(part) || !part.isConnected) return;
  const focusable = (within) => [...within.querySelectorAll("a, button")];
  const focused = part.contains(document.activeElement) && document.activeElement;
  part.replaceWith(fresh);
  if (focused) focusable(fresh).find((each) => each.isEqualNode(focused))?.focus();
}

(function later() {
  setTimeout(async () => {
    if (!document.hidden) await refresh();
    later();
  }, 1000 * $("[data-refresh]").dataset.refresh);
})();
document.addEventListener("visibilitychange", () => document.hidden || refresh());
