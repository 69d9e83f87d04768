// The matrix of fixes and branches, which joins its filters, its grid and the evidence.

// Fills `host`. `query` runs SQL if there is a server, and `onFilter` is called whenever a filter is applied.
function showMatrix(host, cells, columns, { query, onFilter }) {
  const entries = indexCells(cells);
  const fixCount = new Set(entries.map(({ fix }) => fix)).size;
  const unfiltered = { branch: "", tier: "", security: false, text: "" };
  let filter, listed;

  const pane = html("aside", { class: "evidence", tabindex: -1, "aria-label": "Evidence", hidden: "" });
  const grid = virtualGrid(columns, {
    onOpen(selection, takesFocus) {
      open(selection);
      if (takesFocus) pane.focus();
    },
    onMove: (selection) => pane.hidden || open(selection),
  });
  const bar = filterBar(columns, entries, change);
  const restart = (states) => () => {
    change({ ...unfiltered, states: new Set(states) });
    grid.element.focus();
  };
  const nothing = notice("No fix matches these filters", null, button("Show every fix", restart(Object.keys(STATES))));
  const tally = html("span", { role: "status" });
  const reset = button("Reset filters", restart(NEEDS_ACTION), { class: "quiet" });
  const download = button("Download CSV", () => downloadCsv("backport-gaps.csv", listed.cells), { class: "quiet" });

  function open(selection) {
    fill(pane, selection && evidenceContent(selection, query, close));
    pane.hidden = !selection;
    pane.scrollTop = 0;
    grid.select(selection);
    address.write({ fix: shortSha(selection?.cell.merge_sha), on: selection?.branch });
  }

  function close() {
    open(null);
    grid.element.focus();
  }

  function change(changes) {
    filter = { ...filter, ...changes };
    const settings = filterSettings(filter);
    address.write(settings);
    listed = applyFilter(entries, filter);
    bar.show(filter, listed.counts);
    open(null);
    grid.show(listed.rows, filter.branch);
    reset.hidden = !Object.values(settings).some(isPresent);
    download.hidden = listed.rows.length === 0;
    nothing.hidden = listed.rows.length > 0;
    fill(nothing.firstChild, reset.hidden ? "No fix in this report needs action" : "No fix matches these filters");
    fill(tally, `${number(listed.rows.length)} of ${counted(fixCount, "fix", "fixes")}`);
    onFilter(filter);
  }

  function followAddress() {
    const { fix: sha, on: branch } = address.read();
    change(readFilter(columns));
    const entry = sha && entries.find(({ cell }) => cell.merge_sha.startsWith(sha));
    if (!entry || !columns.some((column) => column.branch === branch)) return;
    open({ ...entry, branch });
    grid.reveal({ ...entry, branch });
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
        html("span", {}, glyph("unlisted"), "no verdict")),
      html("span", { class: "hint" }, "Arrow keys move, ", key("Enter"), " opens, ", key("Esc"), " closes, ", key("/"), " searches"),
      html("span", { class: "inline" }, reset, download)));
  followAddress();
  return { followAddress, toggleBranch: (branch) => change({ branch: filter.branch === branch ? "" : branch }) };
}
