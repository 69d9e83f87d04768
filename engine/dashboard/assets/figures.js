// The figures of the page of pull requests. Each has its `text`, and an `extent` that says how much of what it counts
// was read: "whole", "part" or "unread".

const UNREAD = { extent: "unread", text: "not read" };
const NOTHING = { extent: "whole", text: "–" };

function timeTaken(hours) {
  const [value, unit] = hours < 1 ? [hours * 60, "min"] : hours < 48 ? [hours, "h"] : [hours / 24, "d"];
  return `${number(Number(value.toFixed(value < 10 ? 1 : 0)))} ${unit}`;
}

const lineCount = (lines) => counted(Math.round(lines), "line");
const percent = (share) => `${Math.round(100 * share)}%`;
const exact = (value, write = number) => (value === null ? NOTHING : { extent: "whole", text: write(value) });

// A figure of the merged pull requests, of which `read` have what it needs.
function ofMerged({ merged }, read, value, write = number) {
  if (!merged) return NOTHING;
  if (!read) return UNREAD;
  return read < merged ? { extent: "part", text: write(value), basis: `from ${number(read)} of ${number(merged)}` } : exact(value, write);
}

// A figure of the reviews or runs in a period. Their `count` is null if none was read.
function ofEvents({ is_whole: isWhole }, count, value = count, write = number) {
  if (count === null) return UNREAD;
  return isWhole || value === null ? exact(value, write) : { extent: "part", text: write(value), basis: "partly read" };
}

const leadTime = (row) => ofMerged(row, row.timed, row.median_lead_hours, timeTaken);
const medianSize = (row) => ofMerged(row, row.sized, row.median_lines, lineCount);
const withoutApproval = (row) => ofMerged(row, row.with_parts, row.without_approval);
const firstReview = (row) => ofEvents(row, row.first_reviewed, row.median_hours_to_first_review, timeTaken);
const passRate = (row) => ofEvents(row, row.runs, row.passed + row.failed ? row.passed / (row.passed + row.failed) : null, percent);

// In a table there is no room for the basis, so a mark stands for it.
const tableFigure = ({ extent, text, basis }) =>
  html("span", { class: extent === "unread" ? "faint" : null, title: basis, "aria-label": basis && `${text} (${basis})`, role: basis && "img" }, text, basis && "*");
