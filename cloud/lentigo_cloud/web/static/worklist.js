// Keeps the worklist current. Only what differs is replaced, so focus and pictures stay put.
const EVERY_MS = 10_000;
const stale = document.getElementById("stale");

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const alike = old.cloneNode().isEqualNode(fresh.cloneNode());
  if (alike && old.nodeName === "TBODY") return patchRows(old, fresh);
  if (!alike || old.childNodes.length !== fresh.childNodes.length) return old.replaceWith(fresh);
  const parts = [...fresh.childNodes];
  [...old.childNodes].forEach((child, index) => patch(child, parts[index]));
}

function patchRows(old, fresh) {
  const rows = [...fresh.rows];
  for (const row of [...old.rows]) if (!rows.some(({ id }) => id === row.id)) row.remove();
  rows.forEach((row, index) => {
    const kept = old.rows.namedItem(row.id);
    if (kept !== old.rows[index]) old.insertBefore(kept ?? row, old.rows[index] ?? null);
    if (kept) patch(kept, row);
  });
}

function show(page) {
  const focused = document.activeElement;
  const position = focused.closest("tr")?.sectionRowIndex;
  document.title = page.title;
  for (const region of page.querySelectorAll("[data-live]")) {
    patch(document.getElementById(region.id), region);
  }
  if (document.activeElement !== focused) {
    // If a colleague has signed the focused case, its neighbour takes the focus.
    const links = [...document.querySelectorAll("tbody a")];
    const heir = document.getElementById(focused.id) ?? links[Math.min(position, links.length - 1)];
    heir?.focus({ preventScroll: true });
  }
}

async function update() {
  try {
    const answer = await fetch(location.href, {
      // The server does not count this as activity, so an idle session still ends.
      headers: { "Lentigo-Background": "true" },
      signal: AbortSignal.timeout(3 * EVERY_MS),
    });
    if (answer.status === 401) return location.reload();
    stale.hidden = answer.ok;
    if (answer.ok) show(new DOMParser().parseFromString(await answer.text(), "text/html"));
  } catch {
    stale.hidden = false;
  }
  setTimeout(update, EVERY_MS);
}

setTimeout(update, EVERY_MS);
