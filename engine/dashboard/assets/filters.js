// The matrix's filters.

function filterSettings({ states, branch, tier, security, text }) {
  const verdict = Object.keys(STATES).filter((state) => states.has(state)).join() || "none";
  return { verdict: verdict !== NEEDS_ACTION.join() && verdict, branch, tier, security: security && "1", q: text };
}

// A fix is listed if one of its cells passes every filter. The first such cell decides its position.
// `hidden` counts the fixes that the search finds and another filter hides.
function applyFilter(entries, { states, branch, tier, security, text }, forge) {
  // `#12` is that number alone, where `12` is a part of many.
  const matchers = text.toLowerCase().split(/\s+/).filter(Boolean).map((term) => {
    const exact = /^(upstream)?#\d+$/.test(term) && new RegExp(`${term}(?!\\d)`);
    return (names) => (exact ? exact.test(names) : names.includes(term));
  });
  const isFound = (fix) => matchers.every((matches) => matches((fix.text ??= searchText(fix, forge))));
  const [rows, found, cells, counts] = [new Map(), new Set(), [], {}];
  for (const entry of entries) {
    const { fix, cell } = entry;
    if (!isFound(fix)) continue;
    found.add(fix);
    if ((branch && cell.branch !== branch) || (tier && cell.tier !== tier) || (security && !cell.is_security)) continue;
    const state = stateOf(cell);
    counts[state] = (counts[state] ?? 0) + 1;
    if (!states.has(state)) continue;
    cells.push(cell);
    if (!rows.has(fix)) rows.set(fix, entry);
  }
  return { rows: [...rows.values()], cells, counts, hidden: matchers.length ? found.size - rows.size : 0 };
}

function filterBar(columns, entries, change) {
  let current;
  const toggle = (state) => {
    const states = new Set(current.states);
    if (!states.delete(state)) states.add(state);
    change({ states });
  };
  const chips = Object.entries(STATES)
    .filter(([state]) => !RARE_STATES.includes(state) || entries.some(({ cell }) => cell.state === state))
    .map(([state, name]) => {
      const count = html("span", { class: "count" });
      return { state, count, chip: button([glyph(state), `${name} `, count], () => toggle(state), { class: "chip" }) };
    });
  const choice = (key, label, options) =>
    html("select", { "aria-label": label, onchange: ({ target }) => change({ [key]: target.value }) },
      options.map(([value, name]) => Object.assign(html("option", {}, name), { value })));
  const branch = choice("branch", "Branch", [["", "All branches"], ...columns.map((column) => [column.branch, column.branch])]);
  const tier = choice("tier", "Tier", [["", "All tiers"], ...Object.entries(TIERS)]);
  const security = html("input", { type: "checkbox", onchange: () => change({ security: security.checked }) });
  const search = html("input", {
    id: "search", type: "search", "aria-label": "Search", placeholder: "Title, number, commit, author or advisory",
    oninput: () => change({ text: search.value }),
  });
  return {
    element: html("div", { class: "filters" },
      html("div", { class: "inline", role: "group", "aria-label": "Verdicts" }, chips.map(({ chip }) => chip)),
      branch, tier, html("label", {}, security, "Security"), search),
    show(filter, counts) {
      current = filter;
      for (const { state, count, chip } of chips) {
        configure(chip, { "aria-pressed": filter.states.has(state) });
        fill(count, number(counts[state] ?? 0));
      }
      [branch.value, tier.value, security.checked] = [filter.branch, filter.tier, filter.security];
      if (search.value !== filter.text) search.value = filter.text;
    },
  };
}
