// The cookie has taken over from the token.
const address = new URL(location);
address.searchParams.delete("token");
history.replaceState(null, "", address);

// Redraws only the parts that changed, so that a selection, an open fold or the focus elsewhere survives.
const drawn = new Map();
async function refresh() {
  const response = await fetch(address).catch(() => null);
  document.getElementById("stale")?.toggleAttribute("hidden", Boolean(response?.ok));
  if (response?.ok) {
    // Without the head, whose style has a new nonce and would be reported as a breach of this page's policy.
    const fresh = new DOMParser().parseFromString((await response.text()).split("</head>")[1], "text/html");
    for (const part of [".steps", "#live", "#listed", "#next"]) {
      const [shown, latest] = [document, fresh].map((page) => page.querySelector(part));
      if (!shown || !latest) continue;
      const html = latest.innerHTML;
      if ((drawn.get(part) ?? shown.innerHTML) !== html) shown.replaceChildren(...latest.childNodes);
      drawn.set(part, html);
    }
    document.getElementById("digests")?.toggleAttribute("hidden", fresh.getElementById("digests").hidden);
  }
  if (response?.status !== 403) setTimeout(refresh, document.hidden ? 10000 : 2000);
}
setTimeout(refresh, 1000);
