// Gets the data, from the page itself or from the server, and puts the page together.

const PANELS = ["matrix", "branches", "other_verdicts", "changes", ...CHARTS.map(([name]) => name)];
const STALE_DAYS = 7;

const embedded = JSON.parse(byId("data").textContent);
const isServed = embedded === null;
let askedRepo;
let shownRepo = null;
let server = null;
let matrix = null;
let followAddress = null;
let latestLoad = 0;

const hasToken = () => isServed && savedToken.get() !== null;
const sqlConsole = isServed ? startConsole((sql) => server.sql(sql)) : null;

function startTheme() {
  const saved = remembered("localStorage", "prlake-theme");
  const darkSystem = matchMedia("(prefers-color-scheme: dark)");
  const system = () => (darkSystem.matches ? "dark" : "light");
  const current = () => saved.get() ?? system();
  function apply() {
    document.documentElement.dataset.theme = current();
    configure(byId("theme"), { "aria-pressed": current() === "dark" });
  }
  byId("theme").addEventListener("click", () => {
    const other = current() === "dark" ? "light" : "dark";
    // Choosing the system's own theme clears the preference, so that the page follows the system again.
    saved.set(other === system() ? null : other);
    apply();
  });
  darkSystem.addEventListener("change", apply);
  apply();
}

function ago(days) {
  const [size, unit] = days >= 730 ? [365, "year"] : days >= 60 ? [30.4, "month"] : [1, "day"];
  return days < 1 ? "under a day ago" : `${counted(Math.floor(days / size), unit)} ago`;
}

function dataAge(asOf) {
  const days = (Date.now() - Date.parse(asOf)) / DAY_MS;
  const isStale = days > STALE_DAYS;
  return [isStale && glyph("unknown"), html("span", { class: isStale ? "warning" : null }, `Newest change ${dayOf(asOf)}, ${ago(days)}`)];
}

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

function branchCard(branch) {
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
  ], () => matrix.toggleBranch(branch.branch), { class: "branch" });
}

function reportRemarks(panels, branches, columns) {
  const retired = branches.filter((branch) => branch.policy === "eol" && !columns.includes(branch)).map(({ branch }) => branch);
  const unlisted = sum(branches, "no_source");
  const lost = (panel, what) => panel.error && html("p", { class: "warning" }, `${what}: `, errorText({ message: panel.error }));
  // What a token hides is not missing, so the advice on how to add it does not apply.
  const isHidden = lacksTrunk(panels) || (isNarrowed(panels) && !columns.length);
  return [
    !isHidden && remarks(panels.matrix, inTermsOf(commandFor("backport-gaps", shownRepo))),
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

function showBackports(data, panels, branches) {
  const cells = panels.matrix.items ?? [];
  const judged = new Set(cells.map((cell) => cell.branch));
  const projects = panels.branches.items ?? [];
  const isFork = projects.some((branch) => branch.is_upstream);
  const columns = branches.filter((branch) => judged.has(branch.branch) || (branch.is_reported && (isFork || !branch.is_trunk)));
  const [title, explanation] = obstacle(panels, columns) ?? [];
  const cards = title ? [] : columns.map(branchCard);
  fill(byId("headline"), title ?? headline(cells));
  fill(byId("branches"), cards);
  fill(byId("remarks"), reportRemarks(panels, branches, columns));
  if (title) return fill(byId("matrix"), explanation);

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
  followAddress = () => {
    const { filter, selection, plan, ignored } = readAddress({ repo, branches, columns, fixes });
    matrix?.follow(filter, selection);
    plans.follow(plan);
    fill(byId("ignored"), ignored.map((what) => html("p", { class: "warning" }, glyph("unknown"), `The address names ${what}. It is ignored.`)));
  };
  followAddress();
}

// Clears the previous data from the page, cancels the questions about it, and shows `state` instead.
function clearPage(state, { keepsPicker = false } = {}) {
  sqlConsole?.clear();
  server?.close();
  shownRepo = server = matrix = followAddress = null;
  document.title = "prlake";
  ["headline", "remarks", "ignored", "branches", "matrix", "plan", "charts", "age", "provenance", "repo-name"].forEach((id) => fill(byId(id)));
  ["report", "plan", "sign-in", "open-console", "refresh"].forEach((id) => (byId(id).hidden = true));
  if (!keepsPicker) fill(byId("repo-picker")).hidden = true;
  byId("forget-token").hidden = !hasToken();
  fill(byId("page-state"), state);
}

function showData(data) {
  if (data.repo === null) {
    clearPage(hasToken()
      ? notice("No repository to show", "The lake is empty, or this token may read none of it.")
      : notice("The lake is empty", "Fill it with `prlake ingest PATH` or `prlake ingest URL`."));
    byId("refresh").hidden = !isServed;
    return;
  }
  clearPage();
  useWording(data.wording);
  shownRepo = data.repo;
  if (isServed) {
    server = connection(data.repo, showRefusal);
    // The default repository changes as the lake grows, and differs from token to token.
    address.write({ repo: (askedRepo = data.repo) });
  }
  document.title = printable(`${data.repo} · prlake`);
  byId("report").hidden = false;
  ["console", "open-console", "refresh"].forEach((id) => (byId(id).hidden = !isServed));
  if (isServed && data.repos.length > 1) {
    const options = data.repos.map((name) => Object.assign(html("option", {}, name), { value: name }));
    Object.assign(fill(byId("repo-picker"), options), { hidden: false, value: data.repo });
  } else fill(byId("repo-name"), data.repo);

  const panels = Object.fromEntries(PANELS.map((name) => [name, data.panels[name] ?? { error: "The data has no such panel." }]));
  const branches = describeBranches(panels);
  const asOf = panels.branches.items?.[0]?.as_of;
  fill(byId("age"), asOf && dataAge(asOf));
  fill(byId("provenance"),
    `Snapshot ${data.snapshot}, read on ${dayOf(data.generated_at)} at ${new Date(data.generated_at).toISOString().slice(11, 16)} UTC. `,
    "Verdicts compare text: they say whether a fix is on a branch, not whether the branch has the bug.");
  showBackports(data, panels, branches);
  // Each panel counts the trunk's changes, so without them it would show a false zero.
  fill(byId("charts"), !lacksTrunk(panels) && chartPanels(panels, branches));
}

// Drops the token, and all that was read or typed with it.
function forgetToken() {
  savedToken.set(null);
  sqlConsole.reset();
  // A link that was opened before signing in is still to be followed.
  if (shownRepo !== null) address.replace({});
  clearPage();
}

function askForToken(problem) {
  forgetToken();
  byId("sign-in").hidden = false;
  fill(byId("token-error"), problem);
  byId("token").focus();
}

function showRefusal(error, repo) {
  if (error.status === 401) return askForToken(hasToken() && "The server does not know this token.");
  const isWrongRepo = repo && [400, 403, 404].includes(error.status);
  const action = isWrongRepo ? button("Show another repository", () => switchRepo(null)) : button("Try again", load);
  clearPage(failure("The dashboard could not be loaded", error, action));
}

async function load() {
  const [turn, { repo }, focused] = [++latestLoad, address.read(), document.activeElement];
  const main = document.querySelector("main");
  askedRepo = repo;
  if (repo !== shownRepo) {
    clearPage(notice("Checking the branches…"), { keepsPicker: true });
    byId("repo-picker").value = repo ?? "";
  }
  main.ariaBusy = "true";
  const { data, error } = await request(repo ? `v1/dashboard?${new URLSearchParams({ repo })}` : "v1/dashboard")
    .then((data) => ({ data }), (error) => ({ error }));
  if (turn !== latestLoad) return;
  main.ariaBusy = null;
  if (error) return showRefusal(error, repo);
  showData(data);
  if (document.activeElement === document.body) focused.focus({ preventScroll: true });
}

// Filters are about one repository, and could hide the gaps of the next.
function switchRepo(repo) {
  address.replace({ repo });
  load();
}

function signIn(event) {
  event.preventDefault();
  const token = byId("token").value.trim();
  byId("token").value = "";
  // `fetch` throws on a header with other characters, which would look like a server that is down.
  if (!/^[\x21-\x7e]+$/.test(token)) return askForToken("A token has no spaces, and only ASCII characters.");
  savedToken.set(token);
  load();
}

function focusSearch(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || !matrix || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  byId("search").focus();
}

startTheme();
addEventListener("keydown", focusSearch);
addEventListener("focusin", ({ target }) => matrix?.uncover(target));
addEventListener("hashchange", () => {
  // An address with no repository stays with the one that is shown.
  if (isServed && !address.read().repo) address.write({ repo: shownRepo });
  if (isServed && address.read().repo !== askedRepo) load();
  else followAddress?.();
});
if (isServed) {
  configure(byId("sign-in"), { onsubmit: signIn });
  configure(byId("refresh"), { onclick: load });
  configure(byId("repo-picker"), { onchange: ({ target }) => switchRepo(target.value) });
  configure(byId("forget-token"), {
    onclick() {
      forgetToken();
      switchRepo(null);
    },
  });
  load();
} else showData(embedded);
