// Ranges and ticks for a sketch. They follow plotly's rules, so that little moves when it takes over.

// An array of a figure's JSON, in which numbers come in plotly's binary form.
function numbersOf(array = []) {
  if (!array.bdata) return array;
  const text = atob(array.bdata);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Float64Array(bytes.buffer);
}

// The range that holds the traces' values along one axis, in that axis' linear units.
function rangeOf(axis, letter, traces, length) {
  if (axis.range && !axis.autorange) return [...axis.range];
  let [low, high, before, after] = [Infinity, -Infinity, 0, 0];
  for (const trace of traces) {
    const along = trace.type === "bar" && (trace.orientation === "h") === (letter === "y");
    const half = along || trace.type === "heatmap" ? 0.5 : 0;
    const marked = trace.mode?.includes("markers");
    const padded = trace.type === "scatter" ? marked || letter === "y" : trace.type === "bar" && !along;
    const pad = (padded ? 0.05 * length : 0) + (marked ? Math.max(3, trace.marker.size / 1.6) : 0);
    if (trace.type === "bar" && !along && axis.type !== "log") [low, high] = [Math.min(low, 0), Math.max(high, 0)];
    for (const value of trace[letter]) {
      if (!Number.isFinite(value)) continue;
      if (value - half < low || (value - half === low && pad > before)) [low, before] = [value - half, pad];
      if (value + half > high || (value + half === high && pad > after)) [high, after] = [value + half, pad];
    }
  }
  if (!(low <= high)) return null;
  if (low === high) return [low - 1, high + 1];
  if (axis.rangemode === "tozero" && low >= 0) [low, before] = [0, 0];
  const unit = (high - low) / (length - before - after);
  const range = [low - before * unit, high + after * unit];
  const { include = [], minallowed, maxallowed } = axis.autorangeoptions ?? {};
  const linear = (value) => (axis.type === "log" ? Math.log10(value) : value);
  for (const value of [include].flat().map(linear)) [range[0], range[1]] = [Math.min(range[0], value), Math.max(range[1], value)];
  [minallowed, maxallowed].forEach((value, i) => value != null && (range[i] = value));
  return axis.autorange === "reversed" ? range.reverse() : range;
}

function tickText(value, largest) {
  const power = largest >= 1e4 || largest < 1e-3 ? 3 * Math.floor(Math.log10(largest) / 3) : 0;
  const prefix = { 0: "", 3: "k", 6: "M", 9: "B", "-6": "μ", "-9": "n", "-12": "p" }[power] ?? `e${power}`;
  return value ? `${Number((value / 10 ** power).toPrecision(10))}${prefix}`.replace("-", "−") : "0";
}

function powerText(digit, power, axis) {
  if (axis.exponentformat !== "power" || Math.abs(power) < 2) return String(Number(`${digit}e${power}`));
  const raised = [...String(power)].map((each) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[each] ?? "⁻").join("");
  return `${digit > 1 ? `${digit}×` : ""}10${raised}`;
}

// Each tick's place, in linear units, and its label.
function ticksOf(axis, letter, range, length) {
  const [low, high] = [Math.min(...range), Math.max(...range)];
  const inside = ([place]) => low <= place && place <= high;
  const log = axis.type === "log";
  if (axis.ticktext) return axis.tickvals.map((value, i) => [log ? Math.log10(value) : value, plainText(axis.ticktext[i])]).filter(inside);
  const multiples = (from, to, step) =>
    Array.from({ length: Math.min(100, Math.floor(to / step) - Math.ceil(from / step) + 1) }, (_, i) => (Math.ceil(from / step) + i) * step);
  const count = axis.nticks || Math.min(9, Math.max(4, length / (letter === "y" ? 40 : 80))) + 1;
  if (log && (axis.dtick || high - low > 1)) {
    const whole = typeof axis.dtick === "number";
    return multiples(Math.floor(low), high, whole ? axis.dtick : 1)
      .flatMap((power) => (whole ? [1] : [1, 2, 5]).map((digit) => [power + Math.log10(digit), powerText(digit, power, axis)]))
      .filter(inside);
  }
  const [from, to] = log ? [10 ** low, 10 ** high] : [low, high];
  const rough = (to - from) / count;
  const base = 10 ** Math.floor(Math.log10(rough));
  const step = axis.dtick || base * ([2, 5].find((each) => each > rough / base) ?? 10);
  const largest = log || axis.tickformat ? 1 : Math.max(-from, to);
  return multiples(from, to, step).map((value) => [log ? Math.log10(value) : value, tickText(value, largest)]);
}
