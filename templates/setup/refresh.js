// Redraws only the parts that changed, so that a selection or the focus elsewhere survives.
async function refresh() {
  const response = await fetch(location.pathname).catch(() => null);
  document.getElementById("stale").hidden = Boolean(response?.ok);
  if (response?.ok) {
    // Without the head, whose style has a new nonce and would be reported as a breach of this page's policy.
    const fresh = new DOMParser().parseFromString((await response.text()).split("</head>")[1], "text/html");
    for (const part of [".steps", "#live", "#next"]) {
      const [shown, latest] = [document, fresh].map((page) => page.querySelector(part));
      if (shown.innerHTML !== latest.innerHTML) shown.replaceChildren(...latest.childNodes);
    }
  }
  if (response?.status !== 403) setTimeout(refresh, 2000);
}
setTimeout(refresh, 1000);
