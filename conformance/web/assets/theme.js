// The theme follows the system until the reader presses the button with the class "theme".
(() => {
  const root = document.documentElement;
  const key = "mlcanon-theme";
  try {
    const kept = localStorage.getItem(key);
    if (kept === "light" || kept === "dark") root.dataset.theme = kept;
  } catch {} // a browser may deny storage to a file
  root.classList.add("scripted");
  document.addEventListener("click", (event) => {
    if (!event.target.closest("button.theme")) return;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    try {
      localStorage.setItem(key, root.dataset.theme);
    } catch {}
  });
})();
