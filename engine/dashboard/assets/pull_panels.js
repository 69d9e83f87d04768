// The panels of the page of pull requests. Each takes the view that `pullsView` makes, and gives a caption and a body.

const LEAD_PARTS = [["draft", "Draft"], ["waiting", "Waiting"], ["review", "In review"], ["approved", "Approved"]];
const SIZES = { up_to_10_lines: "≤10:", up_to_100_lines: "≤100:", up_to_1000_lines: "≤1,000:", over_1000_lines: "More:" };

const person = (name, login) => html("bdi", { title: login && login !== name ? `${name} (${login})` : name }, name);
const nothingMerged = () => notice("No pull request was merged");

function mergesPanel({ unit, rows }) {
  return {
    about: "With the backports, bots and pushes that are otherwise left out.",
    body: periodPlot({
      label: "Merges", unit, rows,
      stack: (row) => [["shade-2", row.merged], ["shade-1", row.backports], ["shade-0", row.by_bots], ["is-other", row.pushes]],
      readings: (row) => [
        ["Merged", exact(row.merged), "shade-2"], ["Backports", exact(row.backports), "shade-1"],
        ["Bots", exact(row.by_bots), "shade-0"], ["Pushes", exact(row.pushes), "is-other"],
      ],
    }),
  };
}

function leadTimePanel({ unit, rows, span, unread }) {
  if (!span.timed) return { body: unread("gh_items") ?? nothingMerged() };
  return {
    about: "From opening to merge, by the time of the merge.",
    body: periodPlot({
      label: "Lead time", unit, rows, axis: timeAxis,
      stack: (row) => [["shade-2", row.median_lead_hours]],
      readings: (row) => [["Median", leadTime(row), "shade-2"], ["90% within", exact(row.p90_lead_hours, timeTaken)]],
    }),
  };
}

function firstReviewPanel({ unit, rows, span, unread }) {
  if (!span.first_reviewed) return { body: unread("pr_reviewers") ?? notice("No pull request was reviewed") };
  return {
    about: "From opening to the first review, by the time of that review.",
    body: periodPlot({
      label: "Time to first review", unit, rows, axis: timeAxis,
      stack: (row) => [["shade-2", row.median_hours_to_first_review]],
      readings: (row) => [
        ["Median", firstReview(row), "shade-2"], ["90% within", exact(row.p90_hours_to_first_review, timeTaken)],
        ["Pull requests", exact(row.first_reviewed)],
      ],
    }),
  };
}

function leadPartsPanel({ unit, rows, span, unread }) {
  if (!span.with_parts) return { body: unread("pr_reviewers") ?? nothingMerged() };
  const mean = (row, part) => row[`mean_${part}_hours`];
  const share = (row, part) => mean(row, part) / LEAD_PARTS.reduce((total, [other]) => total + mean(row, other), 0) || 0;
  const shareFigure = (row, part) => ofMerged(row, row.with_parts, share(row, part), percent);
  return {
    about: "Each part's share of all the hours. Means add up; medians do not.",
    body: [
      periodPlot({
        label: "Parts of the lead time", unit, rows, axis: shareAxis,
        stack: (row) => LEAD_PARTS.map(([part], index) => [`shade-${index}`, share(row, part)]),
        readings: (row) => LEAD_PARTS.map(([part, name], index) => [name, shareFigure(row, part), `shade-${index}`]),
      }),
      ranking("totals", [["Part"], ["Share", "number"], ["Mean", "number"], ["Median", "number"]],
        LEAD_PARTS.map(([part, name]) =>
          [name, tableFigure(shareFigure(span, part)), timeTaken(mean(span, part)), timeTaken(span[`median_${part}_hours`])])),
    ],
  };
}

function reviewLoadPanel({ unit, rows, span, lists, unread }) {
  if (!span.reviews) return { body: unread("pr_reviewers") ?? notice("No pull request was reviewed") };
  return {
    about: "One review for each person and pull request.",
    body: [
      periodPlot({
        label: "Reviews", unit, rows,
        stack: (row) => [["shade-2", row.by_busiest_reviewer], ["shade-1", row.reviews - row.by_busiest_reviewer]],
        readings: (row) => [
          ["Reviews", ofEvents(row, row.reviews)], ["By the busiest", exact(row.by_busiest_reviewer), "shade-2"], ["Reviewers", exact(row.reviewers)],
        ],
      }),
      ranking("totals", [["Reviewer"], ["Reviews", "number"], ["Share", "number"], ["Approved", "number"]],
        lists.reviewers.map((row) => [person(row.name, row.login), number(row.reviews), percent(row.reviews / span.reviews), number(row.approved)])),
    ],
  };
}

function contributorsPanel({ unit, rows, span, lists }) {
  if (!span.merged) return { body: nothingMerged() };
  return {
    about: "Authors of merges. A new one has no earlier merge in the lake.",
    body: [
      periodPlot({
        label: "Contributors", unit, rows,
        stack: (row) => [["shade-1", row.authors - row.new_authors], ["shade-2", row.new_authors]],
        readings: (row) => [["Authors", exact(row.authors)], ["New", exact(row.new_authors), "shade-2"]],
      }),
      ranking("totals", [["Author"], ["Merged", "number"], ["Share", "number"]],
        lists.authors.map((row) => [person(row.name ?? row.person, row.person), number(row.merged), percent(row.merged / span.merged)])),
    ],
  };
}

function sizePanel({ unit, rows, span, unread }) {
  if (!span.sized) return { body: span.merged ? unread("hunks") ?? notice("Not read", "The lake has none of their diffs.") : nothingMerged() };
  const sizes = Object.entries(SIZES);
  return {
    about: "Merges, by the lines that they add and remove.",
    body: periodPlot({
      label: "Size", unit, rows,
      stack: (row) => sizes.map(([column], index) => [`shade-${index}`, row[column]]),
      readings: (row) => [["Median", medianSize(row)], ...sizes.map(([column, name], index) => [name, exact(row[column]), `shade-${index}`])],
    }),
  };
}

function ciPanel({ unit, rows, span, lists, unread, isWholeLake }) {
  if (!span.runs) return { body: unread("builds") ?? notice("No CI run", "For a CI other than GitHub Actions, see `prlake tracker link`.") };
  const others = (row) => row.runs - row.passed - row.failed;
  const name = (row) => person([isWholeLake && row.repo, row.name ?? "No name"].filter(Boolean).join(": "));
  return {
    about: "All runs, also those of bots and backports, by their latest attempt.",
    body: [
      periodPlot({
        label: "CI runs", unit, rows,
        stack: (row) => [["is-gap", row.failed], ["shade-1", row.passed], ["is-other", others(row)]],
        readings: (row) => [
          ["Failed", ofEvents(row, row.runs, row.failed), "is-gap"], ["Passed", exact(row.passed), "shade-1"], ["Other", exact(others(row)), "is-other"],
          ["Run again", exact(row.run_again)], ["Median", exact(row.median_run_hours, timeTaken)],
        ],
      }),
      ranking("totals", [["Workflow"], ["Runs", "number"], ["Failed", "number"], ["Median", "number"]],
        lists.workflows.map((row) => [name(row), number(row.runs), number(row.failed), exact(row.median_run_hours, timeTaken).text])),
    ],
  };
}

function repositoriesPanel({ lists, openRepo }) {
  if (!lists.repositories.length) return { body: nothingMerged() };
  const name = ({ repo }) => (openRepo ? button(person(repo), () => openRepo(repo), { class: "as-link" }) : person(repo));
  return {
    about: "Up to twenty, with the most merges first.",
    body: ranking("totals", [["Repository"], ["Merged", "number"], ["Authors", "number"], ["Lead time", "number"], ["Size", "number"]],
      lists.repositories.map((row) => [name(row), number(row.merged), number(row.authors), tableFigure(leadTime(row)), tableFigure(medianSize(row))])),
  };
}

// Each panel's id, title, function, and the queries that it needs.
const PULL_PANELS = [
  ["merges", "Merges", mergesPanel, ["merges", "left_out"]],
  ["lead_time", "Lead time", leadTimePanel, ["merges"]],
  ["first_review", "First review", firstReviewPanel, ["first_reviews"]],
  ["lead_parts", "Parts of the lead time", leadPartsPanel, ["merges"]],
  ["review_load", "Review load", reviewLoadPanel, ["reviews", "reviewers"]],
  ["contributors", "Contributors", contributorsPanel, ["merges", "authors"]],
  ["size", "Size", sizePanel, ["merges"]],
  ["ci", "CI", ciPanel, ["ci", "workflows"]],
  ["repositories", "Repositories", repositoriesPanel, ["repositories"]],
];
