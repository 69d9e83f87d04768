// What a cell of the matrix can say, in words.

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
const RECORD_ONLY = ["backport_rewritten", "fix_version", "same_advisory"];
const TIERS = { wanted: "Wanted", unmarked: "Unmarked" };

const REASONS = {
  in_ancestry: "The branch contains the fix's own commits.",
  backported: "A change on the branch is recorded as its backport.",
  backport_rewritten: "A change is recorded as its backport, but none of the fix's hunks shows. Only the record vouches for it.",
  same_patch: "A change on the branch removes and adds the same lines.",
  same_edit: "The branch made the same edits, perhaps adapted, squashed or split.",
  same_subject: "A change on the branch has the fix's title, and the old lines are gone.",
  same_advisory: "The branch has its own update for the same advisories.",
  fix_version: "A closed issue names this branch as fixed. Only the record vouches for it.",
  fix_absent: "The old code is still on the branch.",
  code_diverged: "The place holds neither the old lines nor the new. Port the fix by hand, or dismiss it.",
  partial: "The branch has only a part of the fix.",
  backport_reverted: "The branch had the fix and took it out.",
  merge_dropped: "A merge brought the fix's commits, but not its edits.",
  symbol_present: "The function or file is on the branch.",
  code_absent: "The code is not on the branch, after following renames and moves.",
  cause_absent: "It names its cause, and the branch never got that change.",
  introduced_later: "The lines that it repairs came after the fork, and the branch never got them.",
  patch_present: "The branch has the fixed lines, with no backport to name.",
  fix_replaced: "A later change replaced the fix, and the branch has that one.",
  version_present: "The branch has the fixed version of the dependency, or a later one.",
  no_edits: "The change is empty.",
  backport_open: "Its backport is an open pull request. The branch lacks the fix until that is merged.",
  backport_branch: "A backport bot has made a branch for it. The branch lacks the fix until that is merged.",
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

// An unknown state must not look like a harmless one.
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
