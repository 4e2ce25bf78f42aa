// Runs before the page is drawn, so that a chosen theme does not flash. Browsers may refuse storage.
try {
  document.documentElement.dataset.theme = localStorage.getItem("digestbot-theme") ?? "";
} catch {}

addEventListener("DOMContentLoaded", () => {
  const { dataset } = document.documentElement;
  const button = document.querySelector("button.theme");
  button.hidden = false;
  button.addEventListener("click", () => {
    const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = dark ? "light" : "dark";
    try {
      localStorage.setItem("digestbot-theme", dataset.theme);
    } catch {}
  });
});
