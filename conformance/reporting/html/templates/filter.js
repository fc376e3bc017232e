// Hides what the filter's words, verdict and state do not match, and then each group left empty.
document.addEventListener("input", () => {
  const [name, verdict, state] = ["name", "verdict", "state"].map(
    (key) => document.getElementById(`by-${key}`).value,
  );
  const words = name.toLowerCase().split(/\s+/);
  const has = (list, wanted) => !wanted || list.split(" ").includes(wanted);
  for (const item of document.querySelectorAll("[data-names]")) {
    const { names, verdicts, states } = item.dataset;
    const isNamed = words.every((word) => names.toLowerCase().includes(word));
    item.hidden = !(isNamed && has(verdicts, verdict) && has(states, state));
  }
  const isEmpty = (part) => !part.querySelector("[data-names]:not([hidden])");
  for (const group of document.querySelectorAll(".group")) group.hidden = isEmpty(group);
  for (const long of document.querySelectorAll(".long")) long.open = !!(name || verdict || state);
  document.getElementById("no-match").hidden = !isEmpty(document);
});

// A link must reach its place, even one that is folded away, or that the filter has hidden.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const place = link && document.getElementById(link.hash.slice(1));
  if (place?.closest("[hidden]")) {
    for (const field of document.querySelectorAll(".filter > *")) field.value = "";
    document.dispatchEvent(new Event("input"));
  }
  for (let part = place; part; part = part.parentElement) if (part.matches("details")) part.open = true;
  if (place?.matches("#causes li")) place.firstElementChild.open = true;
});
