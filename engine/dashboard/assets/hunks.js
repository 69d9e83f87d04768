// The hunks of a fix, and what a branch has in the place of each.

function hunkFinding(found) {
  const lineKind = (line) => ({ "+": "added", "-": "removed", "@": "faint" })[line[0]];
  const isPlaced = found.finding !== "no_code" && found.branch_path;
  const place = isPlaced ? [found.branch_path, found.branch_line] : [found.path];
  return html("div", {},
    html("b", {}, capitalised(clause("finding", found.finding))), " ", code(place.filter(isPresent).join(":")),
    found.hunk && html("pre", { class: "diff", tabindex: 0 },
      found.hunk.trimEnd().split(/\r?\n/).map((line) => html("span", { class: lineKind(line) }, line)),
      found.is_cut && html("span", { class: "faint" }, "…")));
}

// A file holds the first hunks of its open cells, and gives the command for any others.
function embeddedHunks({ fix, cell, branch }, repo) {
  const { evidence = [], left_out: leftOut } = fix.hunks.get(branch) ?? {};
  const isWhole = evidence.length > 0 && !leftOut && !evidence.some((found) => found.is_cut);
  const wanted = !evidence.length ? "To see each hunk:" : leftOut ? `To see ${counted(leftOut, "more hunk")}:` : "To see each hunk whole:";
  const asked = `${commandFor("backport-gap", repo)} --commit ${shortSha(cell.merge_sha)} --branch ${shellWord(branch)}`;
  // The command's table leaves out as much as the file does.
  const format = evidence.length ? " --format json" : "";
  return html("div", { class: "hunks" },
    evidence.map(hunkFinding),
    !isWhole && html("div", {}, html("p", { class: "about" }, wanted), command(asked + format)));
}

// A server is asked for the hunks of one fix at a time. Its answer redraws the evidence.
function servedHunks(selection, judge, repo) {
  const { fix, branch } = selection;
  if (fix.isJudged) {
    const { verdict, reason, evidence } = fix.hunks.get(branch) ?? {};
    const shown = cellAt(selection, branch);
    const isNewer = verdict && (verdict !== shown.verdict || reason !== shown.reason);
    return html("div", { class: "hunks" },
      isNewer && html("p", { class: "warning", role: "status" },
        `The server now says: ${STATES[verdict] ?? STATES.unknown}. ${sentence("reason", reason)} Refresh the page.`),
      evidence?.length ? evidence.map(hunkFinding) : verdict && html("p", { class: "about" }, "No hunk was compared."));
  }
  const box = html("div", { class: "hunks" }, button("Check hunk by hunk", retry));
  function retry() {
    box.closest(".evidence").focus({ preventScroll: true });
    check();
  }
  function check() {
    fill(box, html("p", { class: "faint", role: "status" }, "Checking…"));
    judge(selection).catch((error) =>
      fill(box, html("p", { class: "error", role: "alert" }, errorText(error, commandFor("backport-gap", repo))), button("Try again", retry)));
  }
  if (cellAt(selection, branch).blank) check();
  return box;
}
