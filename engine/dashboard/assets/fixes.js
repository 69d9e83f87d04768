// The fixes of the matrix, each with all that the page knows of it.

// Groups the report's rows by fix, and gives each row with its fix, in the report's order. A fix has, by branch, the
// report's `cells`, the `others` that the report does not count, and `hunks`.
function indexFixes(cells, otherRows, hunkRows) {
  const fixes = new Map();
  const entries = cells.map((cell) => {
    if (!fixes.has(cell.merge_sha)) fixes.set(cell.merge_sha, { cells: new Map(), others: new Map(), hunks: new Map() });
    const fix = fixes.get(cell.merge_sha);
    fix.cells.set(cell.branch, cell);
    return { fix, cell };
  });
  for (const row of otherRows) fixes.get(row.merge_sha)?.others.set(row.branch, uncountedCell(row));
  for (const row of hunkRows) fixes.get(row.merge_sha)?.hunks.set(row.branch, row);
  return entries;
}

// All the names by which the search finds a fix: its own, and those of its commits, advisories and backports.
function searchText(fix, forge) {
  const inner = (sha) => forge.commitsOf(sha).flatMap((commit) => [commit.sha, commit.subject]);
  const [first] = fix.cells.values();
  const ofCells = [...fix.cells.values(), ...fix.others.values()].flatMap((cell) =>
    [cell.advisories ?? [], cell.backport_pr && `#${cell.backport_pr}`, cell.backport_sha, inner(cell.backport_sha)]);
  return [numberOf(first), first.merge_sha, first.title, first.author, inner(first.merge_sha), ofCells]
    .flat(Infinity).filter(Boolean).join(" ").toLowerCase();
}

// Asks the server about one fix at a time, for what the report leaves out. `onAnswer` gets each fix that it judged.
function fixJudge(server, columns, onAnswer) {
  const asked = new Map();
  let isBusy = false;
  let hasFailed = false;

  async function ask({ fix, cell: { merge_sha: sha } }) {
    const { items } = await server.verdicts(sha, columns.map(({ branch }) => branch));
    // For a backport, the answer is about its original, or about several.
    const own = items.filter((row) => row.merge_sha === sha);
    for (const row of own.length || new Set(items.map((item) => item.merge_sha)).size > 1 ? own : items) {
      fix.hunks.set(row.branch, row);
      if (!fix.cells.has(row.branch)) fix.others.set(row.branch, uncountedCell(row));
    }
    Object.assign(fix, { isJudged: true, text: null });
    onAnswer(fix);
  }

  function judge(entry) {
    if (!asked.has(entry.fix)) {
      asked.set(entry.fix, ask(entry).catch((error) => {
        asked.delete(entry.fix);
        throw error;
      }));
    }
    return asked.get(entry.fix);
  }

  // Fills the empty cells of the rows that `visible` gives. It asks one at a time, and gives up at the first failure.
  async function fillIn(visible) {
    if (isBusy) return;
    isBusy = true;
    const isIncomplete = (entry) => !entry.fix.isJudged && columns.some(({ branch }) => cellAt(entry, branch).blank === "unjudged");
    for (let entry; !hasFailed && (entry = visible().find(isIncomplete)); ) {
      hasFailed = await judge(entry).then(() => false, () => true);
    }
    isBusy = false;
  }

  return { judge, fillIn };
}
