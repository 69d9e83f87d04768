// The evidence behind a cell.

const withRemark = (value, remark) => value && [value, remark && html("p", { class: "about" }, remark)];

// `first` is a row of the report for the same fix, which has all that does not depend on the branch.
function evidenceFacts(cell, first, forge) {
  const [here, source] = [{ branch: cell.branch }, { branch: first.source_branch }];
  const advisories = cell.advisories ?? first.advisories;
  const cause = cell.cause_sha ?? cell.introduced_by;
  const facts = {
    "Dismissed": cell.dismissed,
    "Advisories": list(advisories, advisoryLink),
    "Trunk revert": forge.change(cell.trunk_revert_sha, source),
    "Cherry-pick": cell.verdict === "gap" && ({ clean: "Applies cleanly", conflict: "Conflicts" }[cell.applies] ?? "Not tried"),
    "Pick first": list(cell.needs, (need) => forge.change(need.merge_sha, { ...need, ...source })),
    "Conflicts in": list(cell.conflicts, filePath),
    "Left out": list(cell.missing_commits, (sha) => forge.commit(source.branch, sha)),
    // A pending row may also name the merged backport that the open one is to repair.
    "Open backport": cell.verdict === "pending" && forge.pull(cell.branch, cell.backport_pr),
    "Backport": cell.backport_sha && (cell.verdict === "pending" || !cell.backport_pr
      ? forge.commit(cell.branch, cell.backport_sha)
      : [forge.pull(cell.branch, cell.backport_pr), " ", forge.commit(cell.branch, cell.backport_sha)]),
    "First tag": cell.verdict === "covered" && cell.knows_releases !== false && (cell.first_tag ?? "Not released yet"),
    "Pre-release": cell.first_prerelease,
    "Replaced by": forge.change(cell.replaced_by, source),
    "Reverted by": forge.change(cell.revert_sha, here),
    "Cause": withRemark(forge.change(cause, { ...source, pr_number: cell.cause_pr }), cell.cause_basis && sentence("cause_basis", cell.cause_basis)),
    "Follows": forge.change(cell.follows_sha, { ...here, pr_number: cell.follows_pr, title: cell.follows_title }),
    "Hunks": cell.hunks > 0 && [`${cell.hunks_applied} of ${cell.hunks} applied`, cell.hunks_lacking > 0 && `, ${cell.hunks_lacking} lacking`],
    "Basis": cell.verdict !== "unknown" && (cell.exact ? "A record or an exact match" : "An estimate from the text"),
    [TIERS[cell.tier] ?? "Listed"]: !cell.isUncounted && sentence("why", cell.why),
    "Likelihood": withRemark(likelihoodOf(first), first.likelihood_why && capitalised(first.likelihood_why)),
  };
  return html("dl", {}, Object.entries(facts)
    .filter(([, value]) => isPresent(value))
    .map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
}

function explanation(cell) {
  if (cell.blank === "origin") return "The fix was made on this branch.";
  if (cell.blank) return "The report does not expect this fix on this branch, so it was not judged. The branch may lack it.";
  const outlook = {
    trunk_reverted: " But the trunk has since reverted the fix.",
    pending: " The branch lacks the fix until that is merged.",
    unknown: " The branch may lack the fix.",
  };
  return [sentence("reason", cell.reason), outlook[stateOf(cell)]];
}

function whyUncounted(first, column) {
  const isRefused = column.policy === "security" && !first.is_security;
  return `The report does not count this cell, since ${isRefused ? "the branch takes only security fixes" : "it does not follow this fix to this branch"}.`;
}

// `judge` asks the server about a fix. A file has none.
function evidenceContent(selection, { repo, columns, forge, judge }, close) {
  const { cell: first, branch } = selection;
  const cell = cellAt(selection, branch);
  return [
    html("header", {},
      html("h2", {}, html("bdi", {}, first.title)),
      button("✕", close, { class: "quiet", "aria-label": "Close" }),
      html("p", { class: "about" }, forge.fix(first), " by ", html("bdi", {}, first.author), `, merged into ${first.source_branch} on ${dayOf(first.merged_at)}`)),
    html("div", { class: `finding is-${stateOf(cell)}` },
      html("h3", {}, cellGlyph(cell), `${branch}: ${stateName(cell)}`), html("p", {}, explanation(cell))),
    cell.isUncounted && html("p", { class: "about" }, whyUncounted(first, columns.find((column) => column.branch === branch))),
    cell.cherry_pick && command(cell.cherry_pick),
    !cell.blank && evidenceFacts(cell, first, forge),
    cell.blank !== "origin" && cell.hunks !== 0 && (judge ? servedHunks(selection, judge, repo) : embeddedHunks(selection, repo)),
  ];
}
