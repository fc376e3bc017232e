// The box and its list of hits. The index is built when it is first needed.
addEventListener("DOMContentLoaded", () => {
  const MOST = 20;
  const TONES = { mistake: "bad", convention: "warn" };
  const box = document.getElementById("search");
  const list = document.getElementById("results");
  let find;
  let chosen = 0;

  function element(tag, text, className = "") {
    return Object.assign(document.createElement(tag), { textContent: text, className });
  }

  function option({ record: { page, anchor, kind, title, text }, name }, place) {
    const href = anchor ? `${page}.html#${anchor}` : `${page}.html`;
    const link = Object.assign(element("a", ""), { href, id: `result-${place}`, tabIndex: -1 });
    link.setAttribute("role", "option");
    link.append(element("code", page), element("span", kind, `badge ${TONES[kind] ?? ""}`), element("div", title));
    const more = anchor ? text?.replaceAll("`", "") : name && (name[1] ? `In ${name[1]}: ${name[0]}` : `Also: ${name[0]}`);
    if (more) link.append(element("div", more, "muted"));
    return link;
  }

  const options = () => [...list.querySelectorAll("a")];

  function choose(place) {
    const all = options();
    chosen = all.length ? (place + all.length) % all.length : 0;
    all.forEach((one, at) => one.setAttribute("aria-selected", at === chosen));
    box.setAttribute("aria-activedescendant", all[chosen]?.id ?? "");
    // Not scrollIntoView, which moves the page too.
    const { offsetTop = 0, offsetHeight = 0 } = all[chosen] ?? {};
    list.scrollTop = Math.min(offsetTop, Math.max(list.scrollTop, offsetTop + offsetHeight - list.clientHeight));
  }

  function reveal(shown) {
    list.hidden = !shown;
    box.setAttribute("aria-expanded", shown);
  }

  function update() {
    find ??= searcher(SEARCH);
    const query = box.value.trim();
    const hits = find(query).slice(0, MOST);
    list.replaceChildren(...(hits.length ? hits.map(option) : [element("p", `Nothing matches “${query}”.`)]));
    reveal(query !== "");
    choose(0);
  }

  box.addEventListener("input", update);
  box.addEventListener("focus", update);
  box.addEventListener("keydown", (event) => {
    if (event.isComposing || list.hidden) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      choose(chosen + (event.key === "ArrowDown" ? 1 : -1));
    }
    if (event.key === "Enter") options()[chosen]?.click();
    if (event.key === "Escape" || event.key === "Tab") reveal(false);
  });
  // A hit on the open page loads nothing, so the list must get out of the way.
  list.addEventListener("click", (event) => {
    if (!event.target.closest("a") || event.ctrlKey || event.metaKey) return;
    box.blur();
    reveal(false);
  });
  addEventListener("pointerdown", (event) => event.target.closest(".search") || reveal(false));
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== box && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      box.focus({ preventScroll: true });
    }
  });
});
