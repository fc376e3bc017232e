// Gives the records of search.py to Lunr, and returns a function from a query to its hits.
function searcher({ records, fillers, alike }) {
  const FIELDS = { whole: 6, name: 2, title: 2, about: 1, text: 0.5 };
  // A page outranks a part of a page that matches as well.
  const KINDS = { family: 1.2, library: 0.6, mistake: 0.45, convention: 0.45, check: 0.45 };
  const SENTENCE = 5; // so many words are likely to recite a law
  const skipped = new Set(fillers);

  // The stemmer knows -ize, and not -ise.
  const root = (word) => lunr.stemmer(new lunr.Token(word.replace(/(?<=...)is(?=e|at|ing)/, "iz"))).toString();
  const firsts = new Map(alike.flatMap((group) => group.map((word) => [root(word), root(group[0])])));
  const stems = new Map();
  const stem = (word) => stems.get(word) ?? stems.set(word, firsts.get(root(word)) ?? root(word)).get(word);

  function words(text) {
    const bare = text.normalize("NFKD").replace(/\p{M}/gu, "");
    const apart = bare.replace(/([a-z])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, "$1$3 $2$4");
    const all = apart.toLowerCase().match(/[α-ω]|[a-z\d]+/g) ?? [];
    return all.filter((word) => all.length === 1 || !skipped.has(word)); // "for" may become "forest"
  }

  // Neighbours are also joined, so that a phrase counts for more, and "k-means" is "kmeans".
  const pairs = (all) => all.slice(1).map((word, at) => all[at] + word);
  const terms = (text, all = words(text)) => [...all, ...pairs(all)].map(stem);
  const wholes = (text) => [stem(words(text).join("")), words(text).map(stem).join("")];
  const distinct = (texts, split) => [...new Set(texts.flatMap((text) => split(text)))].filter(Boolean);

  const pages = new Map(records.filter((one) => !one.anchor).map((one) => [one.page, one]));
  function fields({ page, anchor, title, text = "", family = "", names = [] }) {
    const parent = pages.get(page);
    const own = anchor ? [title] : [page, page.split(".").at(-1), ...names.map(([name]) => name)];
    const about = anchor ? [page, parent.title, parent.family ?? ""] : [family, ...names.map(([, library]) => library)];
    return {
      whole: distinct([title, ...own], wholes),
      name: anchor ? [] : distinct(own, terms),
      title: terms(title),
      about: distinct(about, terms),
      text: words(text).map(stem),
    };
  }

  const builder = new lunr.Builder();
  builder.b(0.3); // an entry with many names is no worse a match for one of them
  for (const [name, boost] of Object.entries(FIELDS)) builder.field(name, { boost });
  records.forEach((one, id) => builder.add({ id, ...fields(one) }, { boost: KINDS[one.kind] ?? 1 }));
  const index = builder.build();

  const loose = Object.keys(FIELDS).filter((name) => name !== "whole");
  const known = (term) => term in index.invertedIndex;

  function ask(query, text) {
    const typed = words(text);
    query.term(distinct([text], wholes), { fields: ["whole"] });
    // A library's full name for a thing ends in the name that we know.
    if (/\w(\.|::)\w/.test(text)) query.term(distinct([text.split(/\.|::/).at(-1)], wholes), { fields: ["whole"], boost: 0.3 });
    query.term(distinct(typed, stem), { fields: loose });
    query.term(distinct(pairs(typed), stem), { fields: loose, boost: 0.5 });
    for (const word of typed.filter((one) => !known(stem(one)))) {
      if (word === typed.at(-1)) query.term(word, { fields: loose, boost: 0.5, wildcard: lunr.Query.wildcard.TRAILING });
      if (word.length > 4 && word.length < 30) query.term(stem(word), { fields: loose, boost: 0.5, editDistance: word.length > 8 ? 2 : 1 });
    }
  }

  return (text) => {
    const wanted = distinct(words(text), stem).filter(known);
    const hits = index.query((query) => ask(query, text)).flatMap(({ ref, score, matchData: { metadata } }) => {
      const record = records[ref];
      const own = Object.values(metadata).some((places) => Object.keys(places).some((name) => name !== "about"));
      if (!score || (record.anchor && !own)) return [];
      // Lunr adds up the words that match, and does not mind those that do not.
      const share = (1 + wanted.filter((term) => term in metadata).length) / (1 + wanted.length);
      const recited = record.kind === "law" && wanted.length >= SENTENCE ? 1.5 : 1;
      const shared = ([name]) => distinct([name], (one) => [...terms(one), ...wholes(one)]).filter((term) => term in metadata).length;
      const [name] = (record.names ?? []).filter(shared).sort((a, b) => shared(b) - shared(a));
      return { record, name, score: !record.anchor && record.page === text.trim() ? Infinity : score * share ** 2 * recited };
    });
    return hits.sort((a, b) => b.score - a.score);
  };
}
