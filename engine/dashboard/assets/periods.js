// Names periods, and plots a column for each.

const MONTH = new Intl.DateTimeFormat("en-US", { month: "short", year: "numeric", timeZone: "UTC" });

const UNITS = {
  week: (day) => `Week of ${FULL_DATE.format(new Date(day))}`,
  month: (day) => MONTH.format(new Date(day)),
  quarter: (day) => `Q${Math.ceil(day.slice(5, 7) / 3)} ${day.slice(0, 4)}`,
};
const DEFAULT_UNIT = "month";

// Each gives the top of an axis, and the words for a value on it.
const countAxis = (most) => [axisTop(most), number];
const shareAxis = () => [1, percent];

function timeAxis(hours) {
  const [size, unit] = hours > 48 ? [24, "d"] : hours > 1 ? [1, "h"] : [1 / 60, "min"];
  return [axisTop(hours / size) * size, (value) => `${number(Math.round(value / size))} ${unit}`];
}

// The first and last index of each run of true values.
const runsOf = (flags) =>
  flags.flatMap((flag, at) => (flag && !flags[at - 1] ? [[at, [...flags, false].indexOf(false, at) - 1]] : []));

// `stack` gives the tone and size of each part of a row's column, from the bottom. `readings` gives the name and figure
// of each entry of its legend, with any tone. The first figure's extent is that of the column.
function periodPlot({ label, unit, rows, axis = countAxis, stack, readings }) {
  const stacks = rows.map((row) => stack(row).map(([tone, size]) => [tone, size ?? 0]));
  const extents = rows.map((row) => readings(row)[0][1].extent);
  const [top, write] = axis(Math.max(...stacks.map((parts) => sum(parts, 1))));
  const ticks = [0, top / 2, top];

  function draw({ x, step, left, end, floor }) {
    const y = (value) => floor - ((floor - 6) * value) / top;
    const column = (parts, at) =>
      parts.map(([tone, size], index) => size > 0 && svg("rect", {
        class: classes("column", tone, extents[at] === "part" && "is-part"),
        x: x(at) - step * 0.37, width: step * 0.74, y: y(sum(parts.slice(0, index + 1), 1)), height: floor - y(size),
      }));
    const hole = ([first, last]) => {
      const [from, to] = [x(first) - step / 2, x(last) + step / 2];
      return [
        svg("rect", { class: "hole", x: from, width: to - from, y: y(top), height: floor - y(top) }),
        to - from > 56 && svg("text", { x: (from + to) / 2, y: y(top * 0.7), "text-anchor": "middle" }, UNREAD.text),
      ];
    };
    return [
      runsOf(extents.map((extent) => extent === "unread")).map(hole),
      ticks.map((value) => [rule(left, end, y(value)), svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, write(value))]),
      stacks.map(column),
    ];
  }

  function readout(at) {
    const period = `${UNITS[unit](rows[at].start)}${at === rows.length - 1 ? ", so far" : ""}`;
    const all = readings(rows[at]);
    const [[, first]] = all;
    const shown = first === UNREAD ? [] : all;
    const remark = first === UNREAD ? UNREAD.text : first.basis;
    const heading = remark ? `${period} (${remark})` : period;
    return {
      shown: [html("span", { class: "period" }, heading), shown.map(([name, { text }, tone]) => reading(tone && swatch(tone), name, text))],
      spoken: [heading, ...shown.map(([name, { text }]) => `${name} ${text}`)].join("; "),
    };
  }

  return timePlot({
    label: `${label}, by ${unit}`,
    days: rows.map((row) => row.start),
    dayName: (day) => UNITS[unit](day).replace("Week of ", ""),
    left: 8 + 7 * Math.max(...ticks.map((value) => write(value).length)),
    right: 0,
    draw,
    readout,
  });
}
