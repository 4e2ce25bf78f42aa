// The cookie has taken over from the token.
if (new URLSearchParams(location.search).has("token")) history.replaceState(null, "", location.pathname);

const form = document.getElementById("register");
const field = document.getElementById("organization");
const { server, state } = form.dataset;
const personal = JSON.parse(form.elements.manifest.value);
const LONGEST_NAME = 34;

function chooseOwner() {
  const login = field.value.trim().replace(/^(@|(https?:\/\/)?[^/]+\.[^/]+\/(orgs\/)?)/, "").replace(/\/.*/, "");
  const named = { name: `Digestbot ${login}`.slice(0, LONGEST_NAME), url: `${server}/${login}` };
  form.elements.manifest.value = JSON.stringify(login ? { ...personal, ...named } : personal);
  form.action = `${server}${login && `/organizations/${encodeURIComponent(login)}`}/settings/apps/new?state=${state}`;
  document.getElementById("owner").textContent = login || "your personal account";
  return login;
}

field.addEventListener("input", chooseOwner);
field.addEventListener("change", () => (field.value = chooseOwner()));
addEventListener("pageshow", chooseOwner); // going back restores the field without an input event
