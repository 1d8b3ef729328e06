// Keeps each [data-live] part of the page current, and says so when the station stops answering.
const parts = [...document.querySelectorAll("[data-live]")];
const shown = new Map(parts.map((part) => [part, part.innerHTML]));
const controls = (part) => [...part.querySelectorAll("a, button")];

function renew(part, html) {
  const { href, textContent } = document.activeElement;
  const hadFocus = controls(part).includes(document.activeElement);
  part.innerHTML = html;
  shown.set(part, html);
  const same = (control) => (href ? control.href === href : control.textContent === textContent);
  if (hadFocus) controls(part).find(same)?.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(30_000) });
  // An expired draft must not leave its patient on the screen.
  if (response.status === 404) location.replace(location.href);
  if (!response.ok || response.redirected) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of parts) {
    const html = fresh.getElementById(part.id)?.innerHTML;
    if (html !== undefined && html !== shown.get(part)) renew(part, html);
  }
}

for (let round = 1; ; round++) {
  const eager = document.querySelector("[data-eager]");
  await new Promise((resume) => setTimeout(resume, eager ? Math.min(100 * round, 1000) : 2000));
  const running = await refresh().then(() => true, () => false);
  document.getElementById("stopped").hidden = running;
  document.getElementById("link").hidden = !running;
}
