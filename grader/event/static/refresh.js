// Keeps the leaderboard current, and says so when it cannot.
const standings = document.getElementById("standings");
let shown = "";

async function refresh() {
  let fresh = false;
  try {
    const response = await fetch(standings.dataset.source, { signal: AbortSignal.timeout(10000) });
    fresh = response.ok;
    const html = await response.text();
    if (fresh && html !== shown) standings.innerHTML = shown = html;
  } catch {
    fresh = false;
  }
  document.getElementById("stale").hidden = fresh;
  setTimeout(refresh, 4000);
}

setTimeout(refresh, 2000);
