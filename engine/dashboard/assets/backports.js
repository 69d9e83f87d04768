// The page of backports.

const PANELS = ["matrix", "branches", "other_verdicts", "changes", ...CHARTS.map(([name]) => name)];

// The repository's own branches, each with its row of the report's summary. The trunk is last, as it seldom lacks a fix.
function describeBranches({ matrix: report, branches }) {
  const known = new Map();
  const named = (report.items ?? []).map(({ branch }) => ({ branch }));
  for (const row of [...(report.summary ?? []), ...(branches.items ?? []), ...named]) {
    known.set(row.branch, { ...known.get(row.branch), ...row });
  }
  const all = [...known.values()].filter((branch) => !branch.is_upstream).sort((a, b) => Boolean(a.is_trunk) - Boolean(b.is_trunk));
  const isUnique = (version) => version && all.filter((branch) => branch.version === version).length === 1;
  return all.map((branch) => ({ ...branch, shortName: isUnique(branch.version) ? branch.version : branch.branch }));
}

const isNarrowed = ({ matrix: report }) => report.skipped?.some(({ cause }) => cause === "not_granted");
const lacksTrunk = ({ matrix: report, branches }) =>
  isServed && (report.skipped?.some(({ cause }) => cause === "trunk_not_readable") || branches.items?.every((branch) => !branch.is_trunk));

// Why there is no matrix to show, as a headline and a notice. None of these may read as "nothing is missing".
function obstacle(panels, columns) {
  const report = panels.matrix;
  if (lacksTrunk(panels)) {
    return ["Backports were not checked", notice("This token may not read the trunk",
      "Fixes are found on the trunk, so no branch could be checked. Ask for a token that is granted the trunk too.")];
  }
  if (!report.items) return ["Backports were not checked", failure("The report failed", { message: report.error })];
  if (columns.length) return null;
  if (report.summary.some((branch) => !branch.is_trunk)) {
    return ["No branch is maintained", notice("Every release branch is at its end of life",
      "To check one, give it a policy under `[policies]` in `prlake.toml`.")];
  }
  return ["No release branch to check", isNarrowed(panels)
    ? notice("This token sees only the trunk", "The lake has no release branch, or the token is granted none.")
    : notice("There is only the trunk", "Name the release branches with `prlake ingest --branch GLOB`.")];
}

function headline(cells) {
  const live = (state, tier) => cells.filter((cell) => stateOf(cell) === state && (!tier || cell.tier === tier));
  const distinct = (some, column) => new Set(some.map((cell) => cell[column])).size;
  const fixes = (some, kind) => counted(distinct(some, "merge_sha"), `${kind}fix`, `${kind}fixes`);
  const lacking = [...live("gap", "wanted"), ...live("pending", "wanted")];
  const [unknown, unmarked] = [live("unknown"), live("gap", "unmarked")];
  const branches = distinct(lacking, "branch");
  const doubt = unknown.length > 0 && `${fixes(unknown, "")} could not be checked`;
  if (lacking.length) {
    const lack = branches === 1 ? `${lacking[0].branch} lacks` : `${branches} branches lack`;
    return [`${lack} ${fixes(lacking, "wanted ")}`, doubt && html("span", { class: "faint" }, `, and ${doubt}`)];
  }
  const dismissed = live("dismissed", "wanted");
  return doubt || [
    dismissed.length ? `No wanted fix is missing but ${number(distinct(dismissed, "merge_sha"))} dismissed` : "No wanted fix is missing",
    unmarked.length > 0 && html("span", { class: "faint" }, `; ${fixes(unmarked, "unmarked ")} may be worth a backport`),
  ];
}

function branchCard(branch, onclick) {
  const others = [
    [branch.unknown, "unknown"], [branch.pending, "pending"], [branch.unmarked_gaps, "unmarked"], [branch.unreleased, "unreleased"],
  ].filter(([count]) => count > 0).map(([count, name]) => `${number(count)} ${name}`);
  const tone = branch.wanted_gaps ? "is-gap" : branch.unknown ? "is-unknown" : null;
  return button([
    html("span", { class: "line" },
      html("b", { class: "clip" }, branch.branch),
      branch.policy === "security" && html("span", { class: "tag" }, "Security only"),
      html("span", { class: "end clip", title: branch.tag && `Latest release, of ${dayOf(branch.released_at)}` }, branch.is_trunk ? "trunk" : branch.tag)),
    html("span", { class: "line" },
      html("span", { class: classes("figure", tone) }, number(branch.wanted_gaps ?? 0)),
      branch.wanted_gaps === 1 ? " wanted gap" : " wanted gaps"),
    meter([
      ["is-gap", branch.wanted_gaps], ["is-gap is-unmarked", branch.unmarked_gaps], ["is-unknown", branch.unknown],
      ["is-pending", branch.pending], ["is-covered", branch.covered], ["is-not_affected", branch.not_affected], ["is-dismissed", branch.dismissed],
    ]),
    html("span", { class: "line about" }, others.map((text) => html("span", {}, text))),
  ], onclick, { class: "branch" });
}

function reportRemarks(repo, panels, branches, columns) {
  const retired = branches.filter((branch) => branch.policy === "eol" && !columns.includes(branch)).map(({ branch }) => branch);
  const unlisted = sum(branches, "no_source");
  const lost = (panel, what) => panel.error && html("p", { class: "warning" }, `${what}: `, errorText({ message: panel.error }));
  // What a token hides is not missing, so the advice on how to add it does not apply.
  const isHidden = lacksTrunk(panels) || (isNarrowed(panels) && !columns.length);
  return [
    !isHidden && remarks(panels.matrix, inTermsOf(commandFor("backport-gaps", repo))),
    retired.length > 0 && html("p", { title: retired.join(", ") }, `Left out: ${counted(retired.length, "branch", "branches")} at end of life.`),
    unlisted > 0 && html("p", {}, `Not listed: ${counted(unlisted, "gap")} outside source files.`),
    lost(panels.branches, "The age of the data is not known"),
    panels.matrix.items && lost(panels.changes, "The search does not cover the commits within a change"),
  ];
}

async function embeddedPlan(data, branch) {
  const plan = data.plans?.[branch] ?? { error: "This file has no plan for the branch." };
  if (plan.error) throw Object.assign(new Error(plan.error), { isFinal: true });
  return plan;
}

function showReport(data, panels, branches, server) {
  let matrix = null;
  const cells = panels.matrix.items ?? [];
  const judged = new Set(cells.map((cell) => cell.branch));
  const projects = panels.branches.items ?? [];
  const isFork = projects.some((branch) => branch.is_upstream);
  const columns = branches.filter((branch) => judged.has(branch.branch) || (branch.is_reported && (isFork || !branch.is_trunk)));
  const [title, explanation] = obstacle(panels, columns) ?? [];
  const cards = title ? [] : columns.map((branch) => branchCard(branch, () => matrix.toggleBranch(branch.branch)));
  fill(byId("headline"), title ?? headline(cells));
  fill(byId("branches"), cards);
  fill(byId("remarks"), reportRemarks(data.repo, panels, branches, columns));
  if (title) {
    fill(byId("matrix"), explanation);
    return {};
  }

  const { repo } = data;
  const fixes = indexFixes(cells, [...(panels.other_verdicts.items ?? []), ...(data.judged ?? [])], data.hunks ?? []);
  if (cells.length) {
    matrix = showMatrix(byId("matrix"), fixes, columns, {
      repo, server, forge: forgeLinks(projects, panels.changes.items ?? []),
      onFilter(filter) {
        cards.forEach((card, index) => configure(card, { "aria-pressed": columns[index].branch === filter.branch }));
        fill(byId("ignored"));
      },
    });
  } else {
    fill(byId("matrix"), notice("No fix to check", "No change in the report's window is marked for backport or reads like a fix."));
    cards.forEach((card) => (card.disabled = true));
  }
  const plans = showPlans(byId("plan"), columns, {
    repo,
    getPlan: server?.plan ?? ((branch) => embeddedPlan(data, branch)),
    refusal: isNarrowed(panels) ? "A plan reads the clone, which has every branch. This token may read only some." : null,
  });
  function follow() {
    const { filter, selection, plan, ignored } = readAddress({ repo, branches, columns, fixes });
    matrix?.follow(filter, selection);
    plans.follow(plan);
    showIgnored(ignored);
  }
  follow();
  return { matrix, follow };
}

// `server` is null in a file.
function showBackports(data, server) {
  const panels = Object.fromEntries(PANELS.map((name) => [name, data.panels[name] ?? { error: "The data has no such panel." }]));
  const branches = describeBranches(panels);
  const report = showReport(data, panels, branches, server);
  // Each panel counts the trunk's changes, so without them it would show a false zero.
  fill(byId("charts"), !lacksTrunk(panels) && chartPanels(panels, branches));
  return report;
}
