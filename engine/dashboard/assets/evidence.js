// The evidence behind a cell.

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
    "Advisories": cell.advisories?.length > 0 && cell.advisories.join(", "),
    "Trunk revert": commit(cell.trunk_revert_sha),
    "Cherry-pick": cell.verdict === "gap" && ({ clean: "Applies cleanly", conflict: "Conflicts" }[cell.applies] ?? "Not tried"),
    "Pick first": list(cell.needs, (need) => [commit(need.merge_sha), " ", need.pr_number && `#${need.pr_number} `, html("bdi", {}, need.title)]),
    "Conflicts in": list(cell.conflicts, filePath),
    "Left out": list(cell.missing_commits, commit),
    "Backport": (cell.backport_pr || cell.backport_sha) && [cell.backport_pr && `#${cell.backport_pr} `, commit(cell.backport_sha)],
    "First tag": isCovered && (cell.first_tag ?? "Not released yet"),
    "Pre-release": cell.first_prerelease,
    "Replaced by": commit(cell.replaced_by),
    "Reverted by": commit(cell.revert_sha),
    "Written by": commit(cell.introduced_by),
    "Follows": cell.follows_sha && [commit(cell.follows_sha), " ", cell.follows_pr && `#${cell.follows_pr} `, html("bdi", {}, cell.follows_title)],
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
