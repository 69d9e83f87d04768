// The page of pull requests. Its data has every unit of time, so choosing one asks the server nothing.

// The queries that give a row for each period, and those that give a list for each span.
const SERIES = ["merges", "left_out", "first_reviews", "reviews", "ci"];
const LISTS = ["reviewers", "authors", "workflows", "repositories"];

// What the page lacks without each table.
const TABLE_SUBJECTS = { pr_metrics: "merges", gh_items: "lead times", pr_reviewers: "reviews", hunks: "sizes", builds: "CI runs" };
const LIST_FORMAT = new Intl.ListFormat("en-GB");

// The rows of the query `coverage` that bear on a span from `start`. Git alone gives merges, so they lack only
// where the metrics do.
const shortfalls = (rows, start) =>
  rows.filter(({ table_name: table, cause, since }) =>
    table === "pr_metrics" ? ["not_made", "out_of_date"].includes(cause) : cause !== "period" || Date.parse(since) > Date.parse(start));

// A sentence for each cause, which names all that it affects.
function explainShortfalls(rows, isWholeLake) {
  const groups = Map.groupBy(rows, ({ status, cause, since, repos, first_repo: repo }) => {
    const extent = status === "unread" ? "Not read" : cause === "period" ? `Not read ${repos > 1 ? "in full " : ""}before ${dayOf(since)}` : "Not read in full";
    const place = !isWholeLake ? "" : repos > 1 ? ` in ${repo} and ${number(repos - 1)} more` : ` in ${repo}`;
    return JSON.stringify([extent + place, cause]);
  });
  return [...groups].map(([key, group]) => {
    const [heading, cause] = JSON.parse(key);
    const subjects = Object.keys(TABLE_SUBJECTS).filter((table) => group.some((row) => row.table_name === table)).map((table) => TABLE_SUBJECTS[table]);
    return [`${heading}: ${LIST_FORMAT.format(subjects)} (`, withCode(clause("cause", cause)), ")."];
  });
}

// What the panels show of one unit. `joined` gives the `rows` and the `span` of some series, with their columns side by side.
function pullsView(data, unit, openRepo) {
  const items = (name) => (data.pulls[name]?.items ?? []).filter((row) => row.unit === unit);
  const lacking = shortfalls(data.pulls.coverage?.items ?? [], items("merges")[0]?.start ?? "");
  function unread(table) {
    const causes = new Set(lacking.filter((row) => row.table_name === table).map((row) => row.cause));
    return causes.size ? notice("Not read", [...causes].map((cause) => sentence("cause", cause)).join(" ")) : null;
  }
  function joined(names) {
    const series = names.filter((name) => SERIES.includes(name)).map(items);
    const all = (series[0] ?? []).map((_, at) => Object.assign({}, ...series.map((rows) => rows[at])));
    return { rows: all.filter((row) => !row.is_span), span: all.find((row) => row.is_span) };
  }
  const lists = Object.fromEntries(LISTS.map((name) => [name, items(name)]));
  return { unit, lists, lacking, unread, joined, openRepo, isWholeLake: data.repo === null };
}

const panelError = (data, names) =>
  names.map((name) => (data.pulls[name]?.items ? null : data.pulls[name]?.error ?? "The data has no such panel.")).find(Boolean);

function pullPanels(data, view) {
  const panels = PULL_PANELS.filter(([id]) => id !== "repositories" || view.isWholeLake).map(([id, title, draw, names]) => {
    const message = panelError(data, names);
    const { about, body } = message ? { body: failure("This panel failed", { message }) } : draw({ ...view, ...view.joined(names) });
    return html("section", { id, class: "card panel", "aria-label": title }, html("h2", {}, title), about && html("p", { class: "about" }, about), body);
  });
  // A lake with only git would otherwise hide what it has below what it lacks.
  const isEmpty = (panel) => Boolean(panel.querySelector(".notice"));
  return panels.sort((a, b) => isEmpty(a) - isEmpty(b));
}

// Each figure of the tiles and of the table: its name, its series, the table that it rests on, and how to make it from a row.
const KEY_FIGURES = [
  ["Merged", "merges", null, (row) => exact(row.merged)],
  ["Median lead time", "merges", "gh_items", leadTime],
  ["Median first review", "first_reviews", "pr_reviewers", firstReview],
  ["Without approval", "merges", "pr_reviewers", withoutApproval],
  ["Median size", "merges", null, medianSize],
  ["Authors", "merges", null, (row) => exact(row.authors)],
  ["CI passed", "ci", "builds", passRate],
];

function tiles({ joined, unread }) {
  return KEY_FIGURES.map(([name, series, table, figureOf]) => {
    const { span } = joined([series]);
    const figure = span ? figureOf(span) : { extent: "unread", text: "failed" };
    const { extent, text, basis } = figure === NOTHING && unread(table) ? UNREAD : figure;
    return html("div", { class: "card tile" },
      html("dt", {}, name), html("dd", {}, html("span", { class: classes("figure", extent === "unread" && "faint") }, text), basis && html("span", { class: "about" }, ` ${basis}`)));
  });
}

// A null is an empty field. Each series that can be partly read keeps its own column to say so.
function periodsCsv({ joined }) {
  const own = (name) => joined([name]).rows.map(({ is_whole: isWhole, ...row }) => (isWhole === undefined ? row : { ...row, [`is_${name}_whole`]: isWhole }));
  const series = SERIES.map(own);
  const isWanted = ([column]) => !["is_span", "newest"].includes(column);
  return series[0].map((_, at) => Object.fromEntries(series.flatMap((rows) => Object.entries(rows[at] ?? {})).filter(isWanted)));
}

function periodsTable(view) {
  const columns = KEY_FIGURES.map(([, series, , figureOf]) => view.joined([series]).rows.map(figureOf));
  const lines = view.joined(["merges"]).rows.map((row, at) =>
    html("tr", {}, html("th", { scope: "row" }, UNITS[view.unit](row.start)),
      columns.map((figures) => html("td", { class: "number" }, figures[at] ? tableFigure(figures[at]) : "failed"))));
  return [
    html("div", { class: "plan-head" }, html("h2", {}, `By ${view.unit}`),
      button("Download CSV", () => downloadCsv(`pull-requests-by-${view.unit}.csv`, periodsCsv(view)), { class: "quiet" })),
    html("div", { class: "by-period", tabindex: 0, role: "group", "aria-label": `Figures by ${view.unit}` },
      html("table", {},
        html("thead", {}, html("tr", {}, html("th", { scope: "col" }, capitalised(view.unit)),
          KEY_FIGURES.map(([name]) => html("th", { scope: "col", class: "number" }, name)))),
        html("tbody", {}, lines.reverse()))),
    columns.flat().some((figure) => figure.basis) && html("p", { class: "about" }, "* Only a part was read."),
  ];
}

// Why there is nothing to show. Without the metrics, each count would be a false zero.
function pullsObstacle(data, { lacking, joined, unread }) {
  const message = panelError(data, ["merges", "coverage"]);
  if (message) return failure("The page failed", { message });
  const unmade = lacking.filter((row) => row.table_name === "pr_metrics" && row.status === "unread");
  if (sum(unmade, "repos") >= (data.repo === null ? data.repos.length : 1)) return unread("pr_metrics");
  return joined(["merges"]).span ? null : notice("No branch to show", "The lake has none that may be read.");
}

function pullsRemarks(data, { lacking, isWholeLake, joined }) {
  const { span } = joined(["merges"]);
  const restsOnGit = lacking.some((row) => row.table_name === "gh_items");
  return [
    html("p", {}, `From ${span.start} to ${dayOf(span.newest)}, in UTC. Bots and backports are left out.`),
    restsOnGit && html("p", {}, "Where GitHub was not read, a merge counts only if its commit names the pull request."),
    data.hides_branches && html("p", { class: "warning" }, glyph("unknown"), "This token may read only some branches, and only those are counted."),
    explainShortfalls(lacking, isWholeLake).map((text) => html("p", { class: "warning" }, glyph("unknown"), text)),
  ];
}

// `openRepo` shows one repository of the lake. A file has none.
function showPulls(data, openRepo) {
  const choices = Object.keys(UNITS).map((unit) =>
    button(capitalised(unit), () => {
      address.write({ by: unit === DEFAULT_UNIT ? null : unit });
      follow();
    }, { class: "chip", "data-unit": unit }));
  fill(byId("units"), choices);

  function follow() {
    const { by = DEFAULT_UNIT, repo } = address.read();
    const unit = Object.hasOwn(UNITS, by) ? by : DEFAULT_UNIT;
    const ignored = [
      unit !== by && `the period “${by}”, which does not exist`,
      repo && repo !== (data.repo ?? WHOLE_LAKE) && `the repository “${repo}”, which is not in this report`,
    ];
    showIgnored(ignored.filter(Boolean));
    choices.forEach((choice) => configure(choice, { "aria-pressed": choice.dataset.unit === unit }));
    const view = pullsView(data, unit, openRepo);
    const obstacle = pullsObstacle(data, view);
    ["units", "tiles", "periods"].forEach((id) => (byId(id).hidden = Boolean(obstacle)));
    if (obstacle) {
      fill(byId("headline"), "Pull requests were not counted");
      return fill(byId("pull-panels"), html("div", { class: "card whole-row" }, obstacle));
    }
    const { rows, span } = view.joined(["merges"]);
    const count = span.merged ? counted(span.merged, "pull request") : view.unread("gh_items") ? "Git names no pull request" : "No pull request";
    fill(byId("headline"), `${count} merged in ${counted(rows.length, unit)}`);
    fill(byId("remarks"), pullsRemarks(data, view));
    fill(byId("tiles"), tiles(view));
    fill(byId("pull-panels"), pullPanels(data, view));
    return fill(byId("periods"), periodsTable(view));
  }

  follow();
  return { follow };
}
