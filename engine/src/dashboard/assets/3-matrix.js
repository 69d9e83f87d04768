// The matrix of fixes and branches: its filters, its grid, and the evidence behind a cell.

const STATES = {
  gap: "Gap",
  unknown: "Unknown",
  pending: "Pending",
  trunk_reverted: "Withdrawn",
  dismissed: "Dismissed",
  covered: "Covered",
  not_affected: "Unaffected",
};
// A fix and a branch for which the report has no row.
const BLANKS = { origin: "Made here", unlisted: "No verdict" };
const NEEDS_ACTION = ["gap", "unknown", "pending", "trunk_reverted"];
const RARE_STATES = ["trunk_reverted", "dismissed"];
const RECORD_ONLY = ["backport_rewritten", "fix_version"];
const TIERS = { wanted: "Wanted", unmarked: "Unmarked" };

const REASONS = {
  in_ancestry: "The branch contains the fix's own commits.",
  backported: "A change on the branch is recorded as its backport.",
  backport_rewritten: "A change is recorded as its backport, but none of the fix's hunks shows. Only the record vouches for it.",
  same_patch: "A change on the branch removes and adds the same lines.",
  same_edit: "The branch made the same edits, perhaps adapted, squashed or split.",
  same_subject: "A change on the branch has the fix's title, and the old lines are gone.",
  fix_version: "A closed issue names this branch as fixed. Only the record vouches for it.",
  fix_absent: "The old code is still on the branch.",
  code_diverged: "The place holds neither the old lines nor the new. Port the fix by hand, or dismiss it.",
  partial: "The branch has only a part of the fix.",
  backport_reverted: "The branch had the fix and took it out.",
  merge_dropped: "A merge brought the fix's commits, but not its edits.",
  symbol_present: "The function or file is on the branch.",
  code_absent: "The code is not on the branch, after following renames and moves.",
  introduced_later: "The lines that it repairs came after the fork, and the branch never got them.",
  patch_present: "The branch has the fixed lines, with no backport to name.",
  no_edits: "The change is empty.",
  backport_open: "Its backport is an open pull request. The branch lacks the fix until that is merged.",
  diff_unread: "A diff that is needed was not read. The branch may lack the fix.",
  file_unreadable: "A file is binary, too large or absent from the clone. The branch may lack the fix.",
  record_conflicts: "A record says that the branch has the fix, but the old code stands.",
};

// For each `why`: a label for the grid, and a sentence for the evidence.
const MOTIVES = {
  security: ["Security", "It is about security."],
  marked: ["Marked", "It is marked for backport."],
  on_older_branch: ["On older branch", "An older branch has it."],
  follow_up: ["Follow-up", "It repairs a change that the branch got."],
  partly_backported: ["Partly ported", "The branch has a part of it."],
  branch_only: ["Not on trunk", "It was made on a branch, and the trunk lacks it."],
  fix_fragment: ["Unmarked", "It adds a changelog entry for a fix."],
  fix_title: ["Unmarked", "Its title reads like a fix."],
  fix_text: ["Unmarked", "Its description reads like a fix."],
  change: ["Other", "Nothing marks it as a fix."],
};

const FINDINGS = {
  applied: "Applied",
  rewritten: "Applied, then rewritten",
  lacking: "The old code is there",
  diverged: "The place holds other code",
  newer_code: "Its code was written later",
  new_code: "The new file or declaration is not there",
  no_code: "No such code",
};

const ROW_HEIGHT = 32;
const SPARE_ROWS = 6;

// A state that this page has no word for must not pass for a harmless one.
const stateOf = (cell) => cell.blank ?? (Object.hasOwn(STATES, cell.state) ? cell.state : "unknown");
const stateName = (cell) => STATES[stateOf(cell)] ?? BLANKS[cell.blank];
const cellAt = ({ fix, cell }, branch) => fix.cells.get(branch) ?? { blank: branch === cell.source_branch ? "origin" : "unlisted" };
const isUnmarkedGap = (cell) => stateOf(cell) === "gap" && cell.tier !== "wanted";
const cellGlyph = (cell) => glyph(stateOf(cell), isUnmarkedGap(cell) ? "unmarked_gap" : stateOf(cell));
const motive = (cell) => MOTIVES[cell.why] ?? [words(cell.why), ""];
const reference = (change) => (change.pr_number ? `#${change.pr_number}` : change.merge_sha.slice(0, 7));

// The words in a cell: its state, and what else is worth a glance.
function cellLabel(cell) {
  const state = stateOf(cell);
  if (state === "gap") return [STATES.gap, cell.applies === "conflict" && "conflict"];
  if (state === "covered" && RECORD_ONLY.includes(cell.reason)) return ["By record"];
  return [stateName(cell)];
}

// Groups the query's rows by fix, and gives each row with its fix, in the query's order.
function indexCells(cells) {
  const fixes = new Map();
  return cells.map((cell) => {
    if (!fixes.has(cell.merge_sha)) {
      const text = `${reference(cell)} ${cell.merge_sha} ${cell.title} ${cell.author}`.toLowerCase();
      fixes.set(cell.merge_sha, { text, cells: new Map() });
    }
    const fix = fixes.get(cell.merge_sha);
    fix.cells.set(cell.branch, cell);
    return { fix, cell };
  });
}

function readFilter(columns) {
  const { verdict, branch, tier, security, q = "" } = address.read();
  const named = verdict?.split(",").filter((state) => Object.hasOwn(STATES, state));
  return {
    states: new Set(named?.length || verdict === "none" ? named : NEEDS_ACTION),
    branch: columns.some((column) => column.branch === branch) ? branch : "",
    tier: Object.hasOwn(TIERS, tier) ? tier : "",
    security: security === "1",
    text: q,
  };
}

function filterSettings({ states, branch, tier, security, text }) {
  const verdict = Object.keys(STATES).filter((state) => states.has(state)).join() || "none";
  return { verdict: verdict !== NEEDS_ACTION.join() && verdict, branch, tier, security: security && "1", q: text };
}

// A fix is listed if one of its cells passes every filter, and takes its place from the first that does.
function applyFilter(entries, { states, branch, tier, security, text }) {
  const terms = text.toLowerCase().split(/\s+/).filter(Boolean);
  const [rows, cells, counts] = [new Map(), [], {}];
  for (const entry of entries) {
    const { fix, cell } = entry;
    if ((branch && cell.branch !== branch) || (tier && cell.tier !== tier) || (security && !cell.is_security)) continue;
    if (!terms.every((term) => fix.text.includes(term))) continue;
    const state = stateOf(cell);
    counts[state] = (counts[state] ?? 0) + 1;
    if (!states.has(state)) continue;
    cells.push(cell);
    if (!rows.has(fix)) rows.set(fix, entry);
  }
  return { rows: [...rows.values()], cells, counts };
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
    id: "search", type: "search", "aria-label": "Search", placeholder: "Title, number, commit or author",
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

// Draws only the rows in view and the cursor's. The focus stays on the grid, so no row that goes can take it along.
// Column 0 is the fix, and stands for the branch that the fix is listed for.
function virtualGrid(columns, { onOpen, onMove }) {
  let rows = [];
  let cursor = { row: 0, column: 0 };
  let opened = null;
  const drawn = new Map();
  const headers = columns.map(({ branch, shortName }) =>
    html("div", { role: "columnheader", title: branch, "aria-label": branch },
      html("span", { class: "clip full-name" }, branch.length > 13 ? shortName : branch),
      html("span", { class: "clip short-name" }, shortName)));
  const body = html("div", { class: "grid-body", role: "rowgroup" });
  const element = html("div",
    {
      class: "grid", role: "grid", tabindex: 0, "aria-label": "Fixes by branch", "aria-readonly": true,
      style: { "--branches": columns.length, "--row-height": `${ROW_HEIGHT}px` },
      onscroll: draw, onkeydown: press,
    },
    html("div", { class: "grid-head", role: "rowgroup" },
      html("div", { class: "row", role: "row", "aria-rowindex": 1 },
        html("div", { role: "columnheader" }, "Fix", asides("Why", "Author", "Merged")), headers)),
    body);

  function asides(why, author, merged) {
    return Object.entries({ why, author, merged }).map(([name, text]) => html("span", { class: `aside clip ${name}` }, text));
  }

  const target = () => ({ ...rows[cursor.row], branch: columns[cursor.column - 1]?.branch ?? rows[cursor.row].cell.branch });

  function drawRow(row) {
    const { cell: first } = rows[row];
    const place = (column) => ({
      id: `cell-${row}-${column}`,
      onclick() {
        moveTo(row, column);
        onOpen(target(), false);
      },
    });
    const cells = columns.map(({ branch }, index) => {
      const cell = cellAt(rows[row], branch);
      const [name, detail] = cellLabel(cell);
      const isUrgent = NEEDS_ACTION.includes(stateOf(cell)) && !isUnmarkedGap(cell);
      return html("div", {
        ...place(index + 1), role: "gridcell", class: classes("cell", `is-${stateOf(cell)}`, isUrgent && "is-urgent"),
        "aria-label": [name, detail, cell.tier].filter(Boolean).join(", "),
      }, cellGlyph(cell), cell.blank !== "unlisted" && html("span", {}, name), detail && [" ", html("span", { class: "detail" }, detail)]);
    });
    return html("div", { class: "row", role: "row", "aria-rowindex": row + 2, style: { top: `${row * ROW_HEIGHT}px` } },
      html("div", { ...place(0), role: "rowheader" },
        html("span", { class: "ref" }, reference(first)),
        html("bdi", { class: "clip", title: first.title }, first.title),
        first.is_security && html("span", { class: "tag security" }, "Security"),
        asides(motive(first)[0], first.author, dayOf(first.merged_at))),
      cells);
  }

  function draw() {
    const first = Math.max(0, Math.floor(element.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(rows.length, first + Math.ceil(element.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    const wanted = new Set(rows.length ? [cursor.row] : []);
    for (let row = first; row < end; row++) wanted.add(row);
    for (const [row, node] of drawn) {
      if (!wanted.has(row) && drawn.delete(row)) node.remove();
    }
    // From the last row up, so that the document has them in reading order.
    let next = null;
    for (const row of [...wanted].sort((a, b) => b - a)) {
      if (!drawn.has(row)) drawn.set(row, body.insertBefore(drawRow(row), next));
      next = drawn.get(row);
      mark(row, next);
    }
    if (rows.length) configure(element, { "aria-activedescendant": `cell-${cursor.row}-${cursor.column}` });
  }

  function mark(row, node) {
    const isOpen = rows[row].fix === opened?.fix;
    node.classList.toggle("is-open", isOpen);
    [...node.children].forEach((cell, column) => {
      cell.classList.toggle("is-cursor", row === cursor.row && column === cursor.column);
      cell.ariaSelected = isOpen && columns[column - 1]?.branch === opened.branch ? "true" : null;
    });
  }

  function moveTo(row, column) {
    cursor = { row: clamp(row, 0, rows.length - 1), column: clamp(column, 0, columns.length) };
    // The head covers the top row of the view, and the fix covers its left.
    const top = cursor.row * ROW_HEIGHT;
    element.scrollTop = clamp(element.scrollTop, top + 2 * ROW_HEIGHT - element.clientHeight, top);
    draw();
    if (cursor.column === 0) return;
    const [fix, cell] = [0, cursor.column].map((index) => drawn.get(cursor.row).children[index].getBoundingClientRect());
    const right = element.getBoundingClientRect().left + element.clientWidth;
    element.scrollLeft += Math.min(0, cell.left - fix.right - 2) || Math.max(0, cell.right + 2 - right);
  }

  function press(event) {
    if (event.altKey) return;
    const { row, column } = cursor;
    const page = Math.max(1, Math.floor(element.clientHeight / ROW_HEIGHT) - 2);
    const isFar = event.ctrlKey || event.metaKey;
    const next = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [row - page, column],
      PageDown: [row + page, column],
      Home: [isFar ? 0 : row, 0],
      End: [isFar ? rows.length : row, columns.length],
    }[event.key];
    if (next) {
      moveTo(...next);
      byId(`cell-${cursor.row}-${cursor.column}`).scrollIntoView({ block: "nearest" });
      onMove(target());
    } else if (event.key === "Enter" || event.key === " ") onOpen(target(), true);
    else return;
    event.preventDefault();
  }

  new ResizeObserver(draw).observe(element);
  return {
    element,
    show(listed, branch) {
      rows = listed;
      cursor = { row: 0, column: 0 };
      drawn.clear();
      configure(fill(body), { style: { height: `${rows.length * ROW_HEIGHT}px` } });
      const longest = rows.reduce((most, { cell }) => Math.max(most, reference(cell).length), 0);
      configure(element, { "aria-rowcount": rows.length + 1, style: { "--ref-length": longest } });
      headers.forEach((header, index) => header.classList.toggle("is-chosen", columns[index].branch === branch));
      element.hidden = !rows.length;
      element.scrollTop = 0;
      draw();
    },
    select(selection) {
      opened = selection;
      draw();
    },
    reveal({ fix, branch }) {
      const row = rows.findIndex((entry) => entry.fix === fix);
      if (row >= 0) moveTo(row, 1 + columns.findIndex((column) => column.branch === branch));
    },
  };
}

function command(text) {
  const source = code(text);
  const label = html("span", { "aria-live": "polite" }, "Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      fill(label, "Copied");
    } catch {
      // Plain HTTP has no clipboard, except on localhost.
      getSelection().selectAllChildren(source);
      fill(label, document.execCommand("copy") ? "Copied" : "Selected");
    }
  }
  return html("div", { class: "command" }, source, button(label, copy));
}

function evidenceFacts(cell) {
  const commit = (sha) => sha && code(shortSha(sha));
  const list = (items, draw) => items?.length > 0 && html("ol", {}, items.map((item) => html("li", {}, draw(item))));
  const isCovered = cell.verdict === "covered";
  const facts = {
    "Dismissed": cell.dismissed,
    "Trunk revert": commit(cell.trunk_revert_sha),
    "Cherry-pick": cell.verdict === "gap" && ({ clean: "Applies cleanly", conflict: "Conflicts" }[cell.applies] ?? "Not tried"),
    "Pick first": list(cell.needs, (need) => [commit(need.merge_sha), " ", need.pr_number && `#${need.pr_number} `, html("bdi", {}, need.title)]),
    "Conflicts in": list(cell.conflicts, filePath),
    "Left out": list(cell.missing_commits, commit),
    "Backport": (cell.backport_pr || cell.backport_sha) && [cell.backport_pr && `#${cell.backport_pr} `, commit(cell.backport_sha)],
    "First tag": isCovered && (cell.first_tag ?? "Not released yet"),
    "Reverted by": commit(cell.revert_sha),
    "Written by": commit(cell.introduced_by),
    "Follows": commit(cell.follows_sha),
    "Hunks": cell.hunks > 0 && [`${cell.hunks_applied} of ${cell.hunks} applied`, cell.hunks_lacking > 0 && `, ${cell.hunks_lacking} lacking`],
    "Basis": cell.verdict !== "unknown" && (cell.exact ? "A record or an exact match" : "An estimate from the text"),
    [TIERS[cell.tier] ?? "Listed"]: motive(cell)[1],
  };
  return html("dl", {}, Object.entries(facts)
    .filter(([, value]) => isPresent(value))
    .map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
}

function hunkFinding(found) {
  const lineKind = (line) => ({ "+": "added", "-": "removed", "@": "faint" })[line[0]];
  const isPlaced = found.finding !== "no_code" && found.branch_path;
  const place = isPlaced ? [found.branch_path, found.branch_line] : [found.path];
  return html("div", {},
    html("b", {}, FINDINGS[found.finding] ?? words(found.finding)), " ", code(place.filter(isPresent).join(":")),
    found.hunk && html("pre", { class: "diff", tabindex: 0 },
      found.hunk.trimEnd().split(/\r?\n/).map((line) => html("span", { class: lineKind(line) }, line))));
}

// The report counts hunks but does not hold them, so they are asked for one fix at a time.
function hunkDetails(sha, branch, query) {
  if (!query) return html("p", { class: "about" }, "To see each hunk:", html("br"), code(`prlake backport-gap --commit ${shortSha(sha)}`));
  const box = html("div", { class: "hunks" }, button("Check hunk by hunk", check));
  async function check() {
    box.closest(".evidence").focus({ preventScroll: true });
    fill(box, html("p", { class: "faint", role: "status" }, "Checking…"));
    try {
      const { items } = await query("SELECT verdict, reason, evidence FROM backport_gap(commit => $1, branch => $2) WHERE branch = $2", [sha, branch]);
      if (!items.length) throw new Error("The server has no verdict for this branch.");
      const [{ verdict, reason, evidence }] = items;
      fill(box, html("p", { role: "status" }, html("b", {}, `${STATES[verdict] ?? STATES.unknown}. `), REASONS[reason]), evidence?.map(hunkFinding));
    } catch (error) {
      fill(box, html("p", { class: "error", role: "alert" }, error.message), button("Try again", check));
    }
  }
  return box;
}

function explanation(cell) {
  if (cell.blank === "origin") return "The fix was made on this branch.";
  if (cell.blank) return "The report has no row for this change on this branch. The branch may lack it.";
  return [REASONS[cell.reason] ?? words(cell.reason), stateOf(cell) === "trunk_reverted" && " But the trunk has since reverted the fix."];
}

function evidenceContent(selection, query, close) {
  const { cell: first, branch } = selection;
  const cell = cellAt(selection, branch);
  return [
    html("header", {},
      html("h2", {}, html("bdi", {}, first.title)),
      button("✕", close, { class: "quiet", "aria-label": "Close" }),
      html("p", { class: "about" }, reference(first), " by ", html("bdi", {}, first.author), `, merged into ${first.source_branch} on ${dayOf(first.merged_at)}`)),
    html("div", { class: `finding is-${stateOf(cell)}` },
      html("h3", {}, cellGlyph(cell), `${branch}: ${stateName(cell)}`), html("p", {}, explanation(cell))),
    cell.cherry_pick && command(cell.cherry_pick),
    !cell.blank && evidenceFacts(cell),
    cell.blank !== "origin" && hunkDetails(first.merge_sha, branch, query),
  ];
}

// Fills `host`. `query` runs SQL if there is a server, and `onFilter` hears of each filter that is applied.
function showMatrix(host, cells, columns, { query, onFilter }) {
  const entries = indexCells(cells);
  const fixCount = new Set(entries.map(({ fix }) => fix)).size;
  const unfiltered = { branch: "", tier: "", security: false, text: "" };
  let filter, listed;

  const pane = html("aside", { class: "evidence", tabindex: -1, "aria-label": "Evidence", hidden: "" });
  const grid = virtualGrid(columns, {
    onOpen(selection, takesFocus) {
      open(selection);
      if (takesFocus) pane.focus();
    },
    onMove: (selection) => pane.hidden || open(selection),
  });
  const bar = filterBar(columns, entries, change);
  const restart = (states) => () => {
    change({ ...unfiltered, states: new Set(states) });
    grid.element.focus();
  };
  const nothing = notice("No fix matches these filters", null, button("Show every fix", restart(Object.keys(STATES))));
  const tally = html("span", { role: "status" });
  const reset = button("Reset filters", restart(NEEDS_ACTION), { class: "quiet" });
  const download = button("Download CSV", () => downloadCsv("backport-gaps.csv", listed.cells), { class: "quiet" });

  function open(selection) {
    fill(pane, selection && evidenceContent(selection, query, close));
    pane.hidden = !selection;
    pane.scrollTop = 0;
    grid.select(selection);
    address.write({ fix: shortSha(selection?.cell.merge_sha), on: selection?.branch });
  }

  function close() {
    open(null);
    grid.element.focus();
  }

  function change(changes) {
    filter = { ...filter, ...changes };
    const settings = filterSettings(filter);
    address.write(settings);
    listed = applyFilter(entries, filter);
    bar.show(filter, listed.counts);
    open(null);
    grid.show(listed.rows, filter.branch);
    reset.hidden = !Object.values(settings).some(isPresent);
    download.hidden = listed.rows.length === 0;
    nothing.hidden = listed.rows.length > 0;
    fill(nothing.firstChild, reset.hidden ? "No fix in this report needs action" : "No fix matches these filters");
    fill(tally, `${number(listed.rows.length)} of ${counted(fixCount, "fix", "fixes")}`);
    onFilter(filter);
  }

  function followAddress() {
    const { fix: sha, on: branch } = address.read();
    change(readFilter(columns));
    const entry = sha && entries.find(({ cell }) => cell.merge_sha.startsWith(sha));
    if (!entry || !columns.some((column) => column.branch === branch)) return;
    open({ ...entry, branch });
    grid.reveal({ ...entry, branch });
  }

  const key = (name) => html("kbd", {}, name);
  fill(host,
    bar.element,
    html("div", { class: "split", onkeydown: (event) => event.key === "Escape" && close() }, grid.element, nothing, pane),
    html("div", { class: "matrix-foot" },
      tally,
      html("span", { class: "legend" },
        html("span", {}, glyph("gap"), "wanted"),
        html("span", {}, glyph("gap", "unmarked_gap"), "unmarked"),
        html("span", {}, glyph("unlisted"), "no verdict")),
      html("span", { class: "hint" }, "Arrow keys move, ", key("Enter"), " opens, ", key("Esc"), " closes, ", key("/"), " searches"),
      html("span", { class: "inline" }, reset, download)));
  followAddress();
  return { followAddress, toggleBranch: (branch) => change({ branch: filter.branch === branch ? "" : branch }) };
}
