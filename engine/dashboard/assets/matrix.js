// The matrix of fixes and branches, which joins its filters, its grid and the evidence.

// Fills `host`. A file has no `server`. `onFilter` is called whenever a filter is applied.
function showMatrix(host, entries, columns, { repo, forge, server, onFilter }) {
  const fixCount = new Set(entries.map(({ fix }) => fix)).size;
  const unfiltered = { branch: "", tier: "", security: false, text: "" };
  const everyState = Object.keys(STATES);
  const { judge, fillIn } = server ? fixJudge(server, columns, showAnswer) : {};
  let filter, listed, opened;

  const pane = html("aside", { class: "evidence", tabindex: -1, "aria-label": "Evidence", hidden: "" });
  const grid = virtualGrid(columns, forge, {
    onOpen(selection, takesFocus) {
      open(selection);
      if (takesFocus) pane.focus();
      grid.showCursor();
    },
    onMove: (selection) => pane.hidden || open(selection),
    onDraw: () => fillIn?.(grid.visible),
  });
  const bar = filterBar(columns, entries, change);
  const restart = (states, keepsSearch) => () => {
    change({ ...unfiltered, states: new Set(states), text: keepsSearch ? filter.text : "" });
    grid.element.focus();
  };
  const showAll = button("Show every fix", restart(everyState));
  const nothing = notice("No fix matches these filters", null, showAll);
  const tally = html("span", { role: "status" });
  const showHidden = button(null, restart(everyState, true), { class: "quiet more" });
  const reset = button("Reset filters", restart(NEEDS_ACTION), { class: "quiet" });
  const download = button("Download CSV", () => downloadCsv("backport-gaps.csv", listed.cells), { class: "quiet" });

  const drawEvidence = () => fill(pane, opened && evidenceContent(opened, { repo, columns, forge, judge }, close));

  function open(selection) {
    opened = selection;
    drawEvidence();
    pane.hidden = !selection;
    pane.scrollTop = 0;
    grid.select(selection);
    address.write({ fix: shortSha(selection?.cell.merge_sha), on: selection?.branch });
  }

  function close() {
    open(null);
    grid.element.focus();
  }

  function showAnswer(fix) {
    grid.redraw(fix);
    if (opened?.fix !== fix) return;
    if (pane.contains(document.activeElement)) pane.focus({ preventScroll: true });
    drawEvidence();
  }

  function change(changes) {
    filter = { ...filter, ...changes };
    const settings = filterSettings(filter);
    address.write(settings);
    listed = applyFilter(entries, filter, forge);
    bar.show(filter, listed.counts);
    open(null);
    grid.show(listed.rows, filter.branch);
    reset.hidden = !Object.values(settings).some(isPresent);
    download.hidden = listed.rows.length === 0;
    nothing.hidden = listed.rows.length > 0;
    showAll.hidden = listed.hidden > 0;
    showHidden.hidden = listed.hidden === 0;
    fill(showHidden, `Show ${counted(listed.hidden, "match", "matches")} that the filters hide`);
    if (nothing.hidden) tally.after(showHidden);
    else nothing.append(showHidden);
    fill(nothing.firstChild, reset.hidden ? "No fix in this report needs action" : "No fix matches these filters");
    fill(tally, `${number(listed.rows.length)} of ${counted(fixCount, "fix", "fixes")}`);
    onFilter(filter);
  }

  const key = (name) => html("kbd", {}, name);
  fill(host,
    bar.element,
    html("div", { class: "split", onkeydown: (event) => event.key === "Escape" && close() }, grid.element, nothing, pane),
    html("div", { class: "matrix-foot" },
      tally,
      html("span", { class: "legend" },
        html("span", {}, glyph("gap"), "wanted"),
        html("span", {}, glyph("gap", "unmarked_gap"), "unmarked"),
        html("span", { class: "is-uncounted" }, glyph("gap", "unmarked_gap"), "not counted"),
        html("span", {}, glyph("unjudged"), "not judged")),
      html("span", { class: "hint" }, "Arrow keys move, ", key("Enter"), " opens, ", key("Esc"), " closes, ", key("/"), " searches"),
      html("span", { class: "inline" }, reset, download)));
  return {
    follow(asked, selection) {
      change(asked);
      if (!selection) return;
      open(selection);
      if (grid.reveal(selection)) grid.showCursor();
    },
    toggleBranch: (branch) => change({ branch: filter.branch === branch ? "" : branch }),
    // In a narrow window the evidence is a sheet over the page, and a browser does not scroll to what that hides.
    uncover(focused) {
      if (pane.hidden || pane.contains(focused) || !focused.matches(":focus-visible")) return;
      if (focused === grid.element) grid.showCursor();
      else focused.scrollIntoView({ block: "nearest" });
    },
  };
}
