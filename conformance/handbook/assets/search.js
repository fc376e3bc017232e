// Searches RECORDS, whose rows are [id, kind, title, family's name, other texts].
addEventListener("DOMContentLoaded", () => {
  const MOST = 30;
  const GREEK = { α: "alpha", β: "beta", γ: "gamma", δ: "delta", ε: "epsilon", θ: "theta", λ: "lambda", ξ: "xi", σ: "sigma" };
  const box = document.getElementById("search");
  const list = document.getElementById("results");

  // Words that start with a space, in one spelling, so that " gin" finds the start of a word.
  const plain = (text) =>
    " " +
    text
      .toLowerCase()
      .replace(/[α-ω]/g, (letter) => ` ${GREEK[letter] || letter} `)
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .replace(/iz(?=[ae])/g, "is")
      .replace(/center/g, "centre")
      .replace(/neighbor/g, "neighbour")
      .trim();

  const records = RECORDS.map(([id, kind, title, family, texts]) => ({
    id, kind, title, texts,
    key: plain(id), name: plain(id.split(".").at(-1)), heading: plain(title), family: plain(family), others: texts.map(plain),
  }));

  function score(record, query, words) {
    let total = 0;
    for (const word of words) {
      const whole = (text) => `${text} `.includes(`${word} `);
      const points =
        (record.key.includes(word) ? 6 + 2 * whole(record.key) : 0) +
        (record.heading.includes(word) ? 4 + whole(record.heading) : 0) +
        (record.family.includes(word) ? 2 : 0) +
        (record.others.some((text) => text.includes(word)) ? 1 : 0);
      if (!points) return 0;
      total += points;
    }
    if (record.key === query || record.heading === query) total += 100;
    if (record.name === query) total += 10;
    if (words.length > 1 && [record.heading, ...record.others].some((text) => text.includes(query))) total += 10;
    return total + (record.kind === "family" && record.heading.includes(query) ? 20 : 0) - record.key.length / 100;
  }

  function element(tag, text, className = "") {
    return Object.assign(document.createElement(tag), { textContent: text, className });
  }

  function option(record, query, place) {
    const link = Object.assign(element("a", ""), { href: `${record.id}.html`, id: `result-${place}`, tabIndex: -1 });
    link.setAttribute("role", "option");
    link.append(element("code", record.id), element("span", record.kind, "badge"), element("div", record.title));
    const reason = record.texts[record.others.findIndex((text) => text.includes(query))];
    if (reason && reason.length < 90 && !`${record.key}${record.heading}`.includes(query)) {
      link.append(element("div", `“${reason}”`, "muted"));
    }
    return link;
  }

  let chosen = 0;
  const options = () => [...list.querySelectorAll("a")];

  function choose(place) {
    const all = options();
    chosen = all.length ? (place + all.length) % all.length : 0;
    all.forEach((one, at) => one.setAttribute("aria-selected", at === chosen));
    box.setAttribute("aria-activedescendant", all[chosen]?.id ?? "");
    all[chosen]?.scrollIntoView({ block: "nearest" });
  }

  function reveal(shown) {
    list.hidden = !shown;
    box.setAttribute("aria-expanded", shown);
  }

  function update() {
    const query = plain(box.value);
    const words = query.match(/ \S+/g) ?? [];
    const found = records
      .map((record) => [words.length ? score(record, query, words) : 0, record])
      .filter(([points]) => points > 0)
      .sort((a, b) => b[0] - a[0]);
    list.replaceChildren(...found.slice(0, MOST).map(([, record], place) => option(record, query, place)));
    if (!found.length) list.append(element("p", `Nothing matches “${box.value.trim()}”.`));
    if (found.length > MOST) list.append(element("p", `${found.length - MOST} more match: add a word.`));
    reveal(box.value.trim() !== "");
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
  addEventListener("pointerdown", (event) => event.target.closest(".search") || reveal(false));
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== box && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      box.focus();
    }
  });

  // The contents scroll by themselves, and should start at the family that is open.
  const contents = document.querySelector(".contents");
  const open = contents.querySelector("[aria-current]");
  if (open) contents.scrollTop = open.offsetTop - contents.clientHeight / 2;
});
