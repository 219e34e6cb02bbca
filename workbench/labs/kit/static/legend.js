// A figure's legend, as HTML. plotly's own takes room from a small plot, and is slow to lay out.

const DASHES = { dash: "5 3", dot: "2 2", dashdot: "6 2 2 2", longdash: "9 3" };

function legendEntries(layout, data) {
  if (!layout.showlegend) return [];
  const named = data.filter((trace) => trace.showlegend !== false && !trace.colorscale);
  return named.map(({ type, mode, name, line, marker, fill, fillcolor, opacity }) => {
    const text = plainText(name);
    if (type === "bar" || fill) return { text, shape: "M4 1h12v10H4z", fill: fillcolor ?? marker.color };
    if (mode !== "markers") return { text, shape: "M0 6h20", stroke: line.color, dash: DASHES[line.dash], opacity };
    const [kind, open] = marker.symbol.split(/-(?=open)/);
    const shape = {
      diamond: "M10 1l5 5-5 5-5-5z",
      "triangle-down": "M5 2h10l-5 9z",
      star: "M10 0l1.5 4h4.5l-3.5 3 1.5 4.5-4-2.5-4 2.5 1.5-4.5-3.5-3h4.5z",
    }[kind] ?? "M6 6a4 4 0 1 0 8 0a4 4 0 1 0-8 0";
    return { text, shape, [open ? "stroke" : "fill"]: marker.color };
  });
}

function legendItem({ text, shape, fill = "none", stroke = "none", dash = "none", opacity = 1 }) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  const look = { d: shape, fill, stroke, opacity, "stroke-width": 2, "stroke-dasharray": dash };
  for (const [key, value] of Object.entries(look)) path.setAttribute(key, value);
  svg.setAttribute("aria-hidden", true);
  svg.append(path);
  return el("span", {}, svg, text);
}
