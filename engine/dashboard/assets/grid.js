// The matrix's grid.

const ROW_HEIGHT = 32;
const SPARE_ROWS = 6;

// Draws only the visible rows and the cursor's row. The grid itself has the focus, so removing a row cannot lose it.
function virtualGrid(columns, { onOpen, onMove }) {
  let rows = [];
  let cursor = { row: 0, column: 0 };
  let opened = null;
  const drawn = new Map();
  const headers = columns.map(({ branch, shortName }) =>
    html("div", { role: "columnheader", title: branch, "aria-label": branch },
      html("span", { class: "clip full-name" }, branch.length > 13 ? shortName : branch),
      html("span", { class: "clip short-name" }, shortName)));
  const body = html("div", { class: "grid-body", role: "rowgroup" });
  const element = html("div",
    {
      class: "grid", role: "grid", tabindex: 0, "aria-label": "Fixes by branch", "aria-readonly": true,
      style: { "--branches": columns.length, "--row-height": `${ROW_HEIGHT}px` },
      onscroll: draw, onkeydown: press,
    },
    html("div", { class: "grid-head", role: "rowgroup" },
      html("div", { class: "row", role: "row", "aria-rowindex": 1 },
        html("div", { role: "columnheader" }, "Fix", asides("Why", "Author", "Merged")), headers)),
    body);

  function asides(why, author, merged) {
    return Object.entries({ why, author, merged }).map(([name, text]) => html("span", { class: `aside clip ${name}` }, text));
  }

  const target = () => ({ ...rows[cursor.row], branch: columns[cursor.column - 1]?.branch ?? rows[cursor.row].cell.branch });

  function drawRow(row) {
    const { cell: first } = rows[row];
    const place = (column) => ({
      id: `cell-${row}-${column}`,
      onclick() {
        moveTo(row, column);
        onOpen(target(), false);
      },
    });
    const cells = columns.map(({ branch }, index) => {
      const cell = cellAt(rows[row], branch);
      const [name, detail] = cellLabel(cell);
      const isUrgent = NEEDS_ACTION.includes(stateOf(cell)) && !isUnmarkedGap(cell);
      return html("div", {
        ...place(index + 1), role: "gridcell", class: classes("cell", `is-${stateOf(cell)}`, isUrgent && "is-urgent"),
        "aria-label": [name, detail, cell.tier].filter(Boolean).join(", "),
      }, cellGlyph(cell), cell.blank !== "unlisted" && html("span", {}, name), detail && [" ", html("span", { class: "detail" }, detail)]);
    });
    return html("div", { class: "row", role: "row", "aria-rowindex": row + 2, style: { top: `${row * ROW_HEIGHT}px` } },
      html("div", { ...place(0), role: "rowheader" },
        html("span", { class: "ref" }, reference(first)),
        html("bdi", { class: "clip", title: first.title }, first.title),
        first.is_security && html("span", { class: "tag security" }, "Security"),
        asides(motive(first)[0], first.author, dayOf(first.merged_at))),
      cells);
  }

  function draw() {
    const first = Math.max(0, Math.floor(element.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(rows.length, first + Math.ceil(element.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    const wanted = new Set(rows.length ? [cursor.row] : []);
    for (let row = first; row < end; row++) wanted.add(row);
    for (const [row, node] of drawn) {
      if (!wanted.has(row) && drawn.delete(row)) node.remove();
    }
    // From the last row up, so that the document has them in reading order.
    let next = null;
    for (const row of [...wanted].sort((a, b) => b - a)) {
      if (!drawn.has(row)) drawn.set(row, body.insertBefore(drawRow(row), next));
      next = drawn.get(row);
      mark(row, next);
    }
    if (rows.length) configure(element, { "aria-activedescendant": `cell-${cursor.row}-${cursor.column}` });
  }

  function mark(row, node) {
    const isOpen = rows[row].fix === opened?.fix;
    node.classList.toggle("is-open", isOpen);
    [...node.children].forEach((cell, column) => {
      cell.classList.toggle("is-cursor", row === cursor.row && column === cursor.column);
      cell.ariaSelected = isOpen && columns[column - 1]?.branch === opened.branch ? "true" : null;
    });
  }

  function moveTo(row, column) {
    cursor = { row: clamp(row, 0, rows.length - 1), column: clamp(column, 0, columns.length) };
    // The sticky header hides the top row of the view, and the sticky fix column hides its left edge.
    const top = cursor.row * ROW_HEIGHT;
    element.scrollTop = clamp(element.scrollTop, top + 2 * ROW_HEIGHT - element.clientHeight, top);
    draw();
    if (cursor.column === 0) return;
    const [fix, cell] = [0, cursor.column].map((index) => drawn.get(cursor.row).children[index].getBoundingClientRect());
    const right = element.getBoundingClientRect().left + element.clientWidth;
    element.scrollLeft += Math.min(0, cell.left - fix.right - 2) || Math.max(0, cell.right + 2 - right);
  }

  function press(event) {
    if (event.altKey) return;
    const { row, column } = cursor;
    const page = Math.max(1, Math.floor(element.clientHeight / ROW_HEIGHT) - 2);
    const isFar = event.ctrlKey || event.metaKey;
    const next = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [row - page, column],
      PageDown: [row + page, column],
      Home: [isFar ? 0 : row, 0],
      End: [isFar ? rows.length : row, columns.length],
    }[event.key];
    if (next) {
      moveTo(...next);
      byId(`cell-${cursor.row}-${cursor.column}`).scrollIntoView({ block: "nearest" });
      onMove(target());
    } else if (event.key === "Enter" || event.key === " ") onOpen(target(), true);
    else return;
    event.preventDefault();
  }

  new ResizeObserver(draw).observe(element);
  return {
    element,
    show(listed, branch) {
      rows = listed;
      cursor = { row: 0, column: 0 };
      drawn.clear();
      configure(fill(body), { style: { height: `${rows.length * ROW_HEIGHT}px` } });
      const longest = rows.reduce((most, { cell }) => Math.max(most, reference(cell).length), 0);
      configure(element, { "aria-rowcount": rows.length + 1, style: { "--ref-length": longest } });
      headers.forEach((header, index) => header.classList.toggle("is-chosen", columns[index].branch === branch));
      element.hidden = !rows.length;
      element.scrollTop = 0;
      draw();
    },
    select(selection) {
      opened = selection;
      draw();
    },
    reveal({ fix, branch }) {
      const row = rows.findIndex((entry) => entry.fix === fix);
      if (row >= 0) moveTo(row, 1 + columns.findIndex((column) => column.branch === branch));
    },
  };
}
