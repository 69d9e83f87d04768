// What a cell of the matrix can say.

const STATES = {
  gap: "Gap",
  unknown: "Unknown",
  pending: "Pending",
  trunk_reverted: "Withdrawn",
  dismissed: "Dismissed",
  covered: "Covered",
  not_affected: "Unaffected",
};
// A fix and a branch for which the page has no verdict.
const BLANKS = { origin: "Made here", unjudged: "Not judged" };
const OPEN_VERDICTS = ["gap", "unknown", "pending"];
const NEEDS_ACTION = [...OPEN_VERDICTS, "trunk_reverted"];
const RARE_STATES = ["trunk_reverted", "dismissed"];
const RECORD_ONLY = ["backport_rewritten", "fix_version", "same_advisory"];
const TIERS = { wanted: "Wanted", unmarked: "Unmarked" };

// An unknown state must not look like a harmless one.
const stateOf = (cell) => cell.blank ?? (Object.hasOwn(STATES, cell.state) ? cell.state : "unknown");
const stateName = (cell) => STATES[stateOf(cell)] ?? BLANKS[cell.blank];
const cellAt = ({ fix, cell }, branch) =>
  fix.cells.get(branch) ?? (branch === cell.source_branch ? { blank: "origin" } : fix.others.get(branch) ?? { blank: "unjudged" });
const isUnmarkedGap = (cell) => stateOf(cell) === "gap" && cell.tier !== "wanted";
const isUrgent = (cell) => NEEDS_ACTION.includes(stateOf(cell)) && !isUnmarkedGap(cell) && !cell.isUncounted;
const cellGlyph = (cell) => glyph(stateOf(cell), isUnmarkedGap(cell) ? "unmarked_gap" : stateOf(cell));
const likelihoodOf = (cell) => cell.likelihood?.toFixed(2);

// The cell for a verdict that is not in the report. Its state is as in `matrix.sql`.
function uncountedCell(row) {
  const isDismissed = isPresent(row.dismissed) && OPEN_VERDICTS.includes(row.verdict);
  const isWithdrawn = isPresent(row.trunk_revert_sha) && row.verdict === "covered";
  return {
    ...row,
    isUncounted: true,
    tier: null,
    state: isDismissed ? "dismissed" : isWithdrawn ? "trunk_reverted" : row.verdict,
    needs: row.needs?.map((sha) => ({ merge_sha: sha })),
  };
}

// The words in a cell: its state, and what else is worth a glance.
function cellLabel(cell) {
  const state = stateOf(cell);
  if (state === "gap") return [STATES.gap, cell.applies === "conflict" && "conflict"];
  if (state === "covered" && RECORD_ONLY.includes(cell.reason)) return ["By record"];
  return [stateName(cell)];
}

// Why a fix is listed, in a few words.
function shortMotive({ why, advisories }) {
  if (why === "security" && advisories?.length) return advisories.length > 1 ? `${advisories[0]} +${advisories.length - 1}` : advisories[0];
  return capitalised(words(why));
}
