// While a lab runs, its curves, bars and cells are sketched on a canvas over plotly's last drawing,
// which takes a small part of plotly's time. plotly draws again when the lab comes to rest, and
// whenever a figure holds something that is not known here.

const SKETCHED = ["scatter", "bar", "heatmap"];
const UNKNOWN = ["error_x", "error_y", "base", "width", "offset", "xaxis", "yaxis", "texttemplate", "visible"];
const LINE_DASHES = { dot: [1, 1], dash: [3, 3], longdash: [5, 5], dashdot: [3, 1, 1, 1] };
const STAR = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map((i) => [Math.sin, Math.cos].map((f) => -f(i * Math.PI / 5) * (i % 2 ? 0.53 : 1.4)));
const CORNERS = {
  circle: null,
  diamond: [[1.3, 0], [0, 1.3], [-1.3, 0], [0, -1.3]],
  "triangle-down": [[-1.15, -0.5], [1.15, -0.5], [0, 1]],
  star: STAR,
};

function canSketch(trace) {
  const { type, mode = "", fill = "toself", line = {}, marker = {} } = trace;
  if (UNKNOWN.some((key) => key in trace) || !["x", "y"].every((key) => key in trace)) return false;
  if (type === "heatmap") return Array.isArray(trace.colorscale) && Boolean(trace.z.shape);
  if (type === "bar") return true;
  if (mode === "text") return Array.isArray(trace.textfont?.color) && !trace.textposition;
  const plain = [marker.color, marker.size, marker.symbol].every((each) => typeof each !== "object");
  return plain && !mode.includes("text") && fill === "toself" && !line.shape && (marker.symbol ?? "circle").replace("-open", "") in CORNERS;
}

function strokeScatter(pen, { mode, line, marker, fill, fillcolor, connectgaps }, xs, ys) {
  const isPoint = (i) => Number.isFinite(xs[i] + ys[i]);
  if (mode.includes("lines") || fill) {
    pen.beginPath();
    let joined = false;
    for (let i = 0; i < xs.length; i++) {
      if (isPoint(i)) pen[joined ? "lineTo" : "moveTo"](xs[i], ys[i]);
      joined = isPoint(i) || (joined && connectgaps);
    }
    if (fill) Object.assign(pen, { fillStyle: fillcolor }).fill();
    pen.setLineDash((LINE_DASHES[line.dash] ?? []).map((each) => each * Math.max(3, line.width)));
    if (line.width) Object.assign(pen, { strokeStyle: line.color, lineWidth: line.width }).stroke();
    pen.setLineDash([]);
  }
  if (!mode.includes("markers")) return;
  const { symbol = "circle", size = 6, color } = marker;
  const [corners, radius, open] = [CORNERS[symbol.replace("-open", "")], size / 2, symbol.endsWith("-open")];
  Object.assign(pen, { fillStyle: color, strokeStyle: open ? color : marker.line?.color, lineWidth: marker.line?.width ?? 1 });
  pen.globalAlpha *= marker.opacity ?? 1;
  for (let i = 0; i < xs.length; i++) {
    if (!isPoint(i)) continue;
    pen.beginPath();
    if (corners) for (const [x, y] of corners) pen.lineTo(xs[i] + radius * x, ys[i] + radius * y);
    else pen.arc(xs[i], ys[i], radius, 0, 2 * Math.PI);
    pen.closePath();
    if (!open) pen.fill();
    if (open || marker.line?.width) pen.stroke();
  }
}

function fillLabels(pen, { text, textfont }, xs, ys) {
  Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
  text.forEach((label, i) => Object.assign(pen, { fillStyle: textfont.color[i] }).fillText(plainText(label), xs[i], ys[i]));
}

// Bars stand side by side: this trace is number `place` of `count`.
function fillBars(pen, trace, scales, place, count, ink) {
  const flat = trace.orientation === "h";
  const [along, across] = flat ? ["y", "x"] : ["x", "y"];
  const spots = trace[along];
  const width = (0.8 * (spots.length > 1 ? Math.abs(spots[1] - spots[0]) : 1)) / count;
  const foot = scales[across].toPixel(scales[across].log ? scales[across].range[0] : 0);
  spots.forEach((spot, i) => {
    const [a, b] = [0, 1].map((side) => scales[along].toPixel(spot + (place + side - count / 2) * width));
    const head = scales[across].toPixel(trace[across][i]);
    pen.fillStyle = Array.isArray(trace.marker.color) ? trace.marker.color[i] : trace.marker.color;
    pen.fillRect(...(flat ? [foot, a, head - foot, b - a] : [a, foot, b - a, head - foot]));
    if (!flat || trace.textposition !== "outside") return;
    Object.assign(pen, { fillStyle: ink, textAlign: "left", textBaseline: "middle" }).fillText(plainText(trace.text[i]), head + 3, (a + b) / 2);
  });
}

function fillCells(pen, { x, y, z, zmin, zmax, colorscale, xgap = 0, ygap = 0 }, scales) {
  const values = numbersOf(z);
  const known = values.filter(Number.isFinite);
  const low = zmin !== undefined && zmax !== undefined ? zmin : known.reduce((a, b) => Math.min(a, b), Infinity);
  const span = (zmax ?? known.reduce((a, b) => Math.max(a, b), -Infinity)) - low;
  const stops = colorscale.map(([at, colour]) => [at, colour[0] === "#"
    ? [...colour.match(/\w\w/g).map((hex) => parseInt(hex, 16)), 1] : [...colour.match(/[\d.]+/g).map(Number), 1]]);
  const edges = (centres, { toPixel }) => Array.from({ length: centres.length + 1 }, (_, i) =>
    Math.round(toPixel(centres[0] + (i - 0.5) * ((centres.at(-1) - centres[0]) / (centres.length - 1) || 1))));
  const [xs, ys] = [edges(x, scales.x), edges(y, scales.y)];
  values.forEach((value, i) => {
    if (!Number.isFinite(value)) return;
    const share = span ? Math.min(1, Math.max(0, (value - low) / span)) : 0.5;
    const upper = Math.max(1, stops.findIndex(([at]) => at >= share));
    const [[a, from], [b, to]] = stops.slice(upper - 1);
    pen.fillStyle = `rgba(${[0, 1, 2, 3].map((k) => from[k] + ((to[k] - from[k]) * (share - a)) / (b - a || 1))})`;
    const [column, row] = [i % x.length, Math.floor(i / x.length)];
    const [top, height] = [Math.min(ys[row], ys[row + 1]), Math.abs(ys[row + 1] - ys[row])];
    pen.fillRect(xs[column] + xgap / 2, top + ygap / 2, xs[column + 1] - xs[column] - xgap, height - ygap);
  });
}

function strokeAxis(pen, axis, letter, scales, ink) {
  const [{ range, length, toPixel }, { start, length: depth }] = letter === "x" ? [scales.x, scales.y] : [scales.y, scales.x];
  const point = (at, from) => (letter === "x" ? [at, from] : [from, at]);
  Object.assign(pen, { fillStyle: ink, lineWidth: 1, textAlign: letter === "x" ? "center" : "right", textBaseline: letter === "x" ? "alphabetic" : "middle" });
  for (const [place, text] of ticksOf(axis, letter, range, length)) {
    pen.fillText(text, ...point(toPixel(place), letter === "x" ? start + depth + 13 : start - 2));
    if (axis.showgrid === false) continue;
    const at = Math.floor(toPixel(place)) + 0.5;
    pen.strokeStyle = axis.zeroline && !place ? axis.zerolinecolor : axis.gridcolor;
    pen.beginPath();
    for (const from of [start, start + depth]) pen.lineTo(...point(at, from));
    pen.stroke();
  }
}

// A figure's traces in its axes' linear units, and the ranges that they need.
function measureFigure({ layout, data }, plot) {
  const axes = { x: plot._fullLayout.xaxis, y: plot._fullLayout.yaxis };
  const linear = (trace, letter) => Float64Array.from(numbersOf(trace[letter]), (value) =>
    (axes[letter].type === "log" ? Math.log10(value) : axes[letter].type === "date" ? axes[letter].d2l(value) : value) ?? NaN);
  const traces = data.map((trace) => ({ ...trace, x: linear(trace, "x"), y: linear(trace, "y") }));
  const [x, y] = ["x", "y"].map((letter) => rangeOf(layout[`${letter}axis`], letter, traces, axes[letter]._length));
  if (layout.yaxis.scaleanchor && x && y) {
    const both = [[x, axes.x._length], [y, axes.y._length]];
    const unit = Math.max(...both.map(([[a, b], length]) => Math.abs(b - a) / length));
    for (const [range, length] of both) {
      const [middle, reach] = [(range[0] + range[1]) / 2, (Math.sign(range[1] - range[0]) * unit * length) / 2];
      range.splice(0, 2, middle - reach, middle + reach);
    }
  }
  return { traces, ranges: { x, y } };
}

// Sketches `figure` over `plot`, on which plotly has drawn `drawn`. Returns the letters of the axes
// on which plotly's numbers are outdated, or null if this figure must be left to plotly.
function sketchFigure(canvas, plot, drawn, figure, ink) {
  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
  const frame = ({ layout }) => ({ ...layout, xaxis: layout.xaxis?.type, yaxis: layout.yaxis?.type });
  const others = ({ data }) => data.filter(({ type }) => !SKETCHED.includes(type));
  const { layout, data } = figure;
  if (layout.scene || layout.barmode || !same(frame(drawn), frame(figure)) || !same(others(drawn), others(figure))) return null;
  if (!data.every((trace) => !SKETCHED.includes(trace.type) || canSketch(trace))) return null;
  // A colour bar is plotly's. Its numbers are hidden once they are no longer nearly true.
  const isNear = (trace, old) => ["zmin", "zmax"].every((end) => !(Math.abs(trace[end] - old?.[end]) > 0.02 * (trace.zmax - (trace.zmin ?? 0))));
  drawn.rescaled ||= data.some((trace, i) => trace.showscale && !isNear(trace, drawn.data[i]));

  const { traces, ranges } = measureFigure(figure, plot);
  drawn.ranges ??= measureFigure(drawn, plot).ranges;
  const moving = ["x", "y"].filter((letter) =>
    !same([ranges[letter], layout[`${letter}axis`]], [drawn.ranges[letter], drawn.layout[`${letter}axis`]]));
  const isPlain = (letter, { type, tickangle, visible } = layout[`${letter}axis`]) =>
    ranges[letter]?.every(Number.isFinite) && type !== "date" && !tickangle && visible !== false;
  if (moving.length && (others(figure).length || layout.shapes || layout.annotations || !moving.every((letter) => isPlain(letter)))) return null;

  const scales = Object.fromEntries(["x", "y"].map((letter) => {
    const { _offset: start, _length: length, _rl: shown, type } = plot._fullLayout[`${letter}axis`];
    const range = moving.includes(letter) ? ranges[letter] : shown;
    const [zero, way] = letter === "x" ? [start, length] : [start + length, -length];
    const toPixel = (value) => zero + (way * (value - range[0])) / (range[1] - range[0]);
    return [letter, { start, length, range, toPixel, log: type === "log" }];
  }));
  const size = [layout.width, layout.height].map((each) => Math.round(each * devicePixelRatio));
  if (!same(size, [canvas.width, canvas.height])) [canvas.width, canvas.height] = size;
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `${layout.font.size}px ${layout.font.family}`, miterLimit: 2 });
  for (const letter of moving) strokeAxis(pen, layout[`${letter}axis`], letter, scales, ink);
  pen.beginPath();
  pen.rect(scales.x.start, scales.y.start, scales.x.length, scales.y.length);
  pen.clip();
  const ofType = (wanted) => traces.filter(({ type }) => type === wanted);
  for (const trace of ofType("heatmap")) fillCells(pen, trace, scales);
  ofType("bar").forEach((trace, i, all) => fillBars(pen, trace, scales, i, all.length, ink));
  for (const trace of ofType("scatter")) {
    pen.globalAlpha = trace.opacity ?? 1;
    (trace.mode === "text" ? fillLabels : strokeScatter)(pen, trace, trace.x.map(scales.x.toPixel), trace.y.map(scales.y.toPixel));
  }
  return drawn.rescaled ? [...moving, "z"] : moving;
}
