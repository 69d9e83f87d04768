// The matrix's grid.

const SPARE_ROWS = 6;

// Draws only the visible rows and the cursor's row. The grid itself has the focus, so removing a row cannot lose it.
function virtualGrid(columns, forge, { onOpen, onMove, onDraw }) {
  let rows = [];
  let cursor = { row: 0, column: 0 };
  let opened = null;
  const drawn = new Map();
  const headers = columns.map(({ branch, shortName }) =>
    html("div", { role: "columnheader", title: branch, "aria-label": branch },
      html("span", { class: "clip full-name" }, branch.length > 13 ? shortName : branch),
      html("span", { class: "clip short-name" }, shortName)));
  const head = html("div", { class: "grid-head", role: "rowgroup" },
    html("div", { class: "row", role: "row", "aria-rowindex": 1 },
      html("div", { role: "columnheader" }, "Fix", asides({ why: "Why", likelihood: "Likelihood", author: "Author", merged: "Merged" })), headers));
  const body = html("div", { class: "grid-body", role: "rowgroup" });
  const element = html("div",
    {
      class: "grid", role: "grid", tabindex: 0, "aria-label": "Fixes by branch", "aria-readonly": true,
      style: { "--branches": columns.length },
      onscroll: draw, onkeydown: press,
    },
    head, body);

  function asides(texts, titles = texts) {
    return Object.entries(texts).map(([name, text]) => html("span", { class: `aside clip ${name}`, title: titles[name] ?? text }, text));
  }

  // The style sheet makes rows taller in a narrow window.
  const rowHeight = () => parseFloat(getComputedStyle(document.documentElement).getPropertyValue("--row-height"));
  const target = () => ({ ...rows[cursor.row], branch: columns[cursor.column - 1]?.branch ?? rows[cursor.row].cell.branch });

  function drawRow(row) {
    const { cell: first } = rows[row];
    const place = (column) => ({
      id: `cell-${row}-${column}`,
      onclick({ target: clicked }) {
        if (clicked.closest("a")) return;
        moveTo(row, column);
        onOpen(target(), false);
      },
    });
    const cells = columns.map(({ branch }, index) => {
      const cell = cellAt(rows[row], branch);
      const [name, detail] = cellLabel(cell);
      return html("div", {
        ...place(index + 1), role: "gridcell",
        class: classes("cell", `is-${stateOf(cell)}`, isUrgent(cell) && "is-urgent", cell.isUncounted && "is-uncounted"),
        "aria-label": [name, detail, cell.tier, cell.isUncounted && "not counted"].filter(Boolean).join(", "),
      }, cellGlyph(cell), cell.blank !== "unjudged" && html("span", { class: "name" }, name), detail && [" ", html("span", { class: "detail" }, detail)]);
    });
    return html("div", { class: "row", role: "row", "aria-rowindex": row + 2, style: { "--index": row } },
      html("div", { ...place(0), role: "rowheader" },
        // The grid is one stop for the keyboard, which has the same link in the evidence.
        html("span", { class: "ref" }, forge.fix(first, { tabindex: -1 })),
        html("bdi", { class: "clip", title: first.title }, first.title),
        first.is_security && html("span", { class: "tag security" }, "Security"),
        asides(
          { why: shortMotive(first), likelihood: first.tier === "wanted" ? null : likelihoodOf(first), author: first.author, merged: dayOf(first.merged_at) },
          { likelihood: first.likelihood_why })),
      cells);
  }

  function draw() {
    const height = rowHeight();
    const first = Math.max(0, Math.floor(element.scrollTop / height) - SPARE_ROWS);
    const end = Math.min(rows.length, first + Math.ceil(element.clientHeight / height) + 2 * SPARE_ROWS);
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
    // The edge fades while there are branches beyond it.
    element.classList.toggle("has-more", element.scrollLeft + element.clientWidth < element.scrollWidth - 4);
    onDraw();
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
    const top = cursor.row * rowHeight();
    element.scrollTop = clamp(element.scrollTop, top + rowHeight() + head.offsetHeight - element.clientHeight, top);
    draw();
    if (cursor.column === 0) return;
    const [fix, cell] = [0, cursor.column].map((index) => drawn.get(cursor.row).children[index].getBoundingClientRect());
    const right = element.getBoundingClientRect().left + element.clientWidth;
    element.scrollLeft += Math.min(0, cell.left - fix.right - 2) || Math.max(0, cell.right + 2 - right);
  }

  // Scrolls the page too, if the cursor is out of view or under the evidence.
  function showCursor() {
    if (!rows.length) return;
    moveTo(cursor.row, cursor.column);
    byId(`cell-${cursor.row}-${cursor.column}`).scrollIntoView({ block: "nearest" });
  }

  function press(event) {
    if (event.altKey) return;
    const { row, column } = cursor;
    const page = Math.max(1, Math.floor(element.clientHeight / rowHeight()) - 2);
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
      onMove(target());
      showCursor();
    } else if (event.key === "Enter" || event.key === " ") onOpen(target(), true);
    else return;
    event.preventDefault();
  }

  new ResizeObserver(draw).observe(element);
  return {
    element,
    showCursor,
    visible: () => [...drawn.keys()].sort((a, b) => a - b).map((row) => rows[row]),
    redraw(fix) {
      for (const [row, node] of drawn) {
        if (rows[row].fix === fix && drawn.delete(row)) node.remove();
      }
      draw();
    },
    show(listed, branch) {
      rows = listed;
      cursor = { row: 0, column: 0 };
      drawn.clear();
      configure(fill(body), { style: { "--rows": rows.length } });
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
      return row >= 0;
    },
  };
}
