// A panel as an SVG or a PNG file. On the page its title, legend and axis titles are HTML, so it is
// drawn once more with plotly's own, in black on white.

const PRINT = { width: 720, leastHeight: 300, frame: 130, pngScale: 3 };

// As `theme.literal` does: plotly then takes none of it for markup.
function literal(text) {
  return el("p", {}, text).innerHTML.replaceAll("$", "&#36;").replaceAll("%{", "%&#123;");
}

// `seen` is the layout on the page, if the reader has zoomed or turned that.
function printedLayout(layout, { title, caption }, seen) {
  // The caption can hold the key to the lines, as in "Solid: test. Dashed: training".
  const lines = caption.match(/\S.{0,89}(?=\s|$)|\S+/g) ?? [];
  const subtitle = { text: lines.map(literal).join("<br>"), font: { size: 11 } };
  const printed = {
    ...layout,
    // A long title is set smaller, so that it fits.
    title: { text: literal(title), subtitle, font: { size: Math.min(16, (1.7 * PRINT.width) / title.length) }, y: 1, yanchor: "top", pad: { t: 14 } },
    font: { family: "Helvetica, Arial, 'Liberation Sans', sans-serif", size: 13, color: "#000" },
    paper_bgcolor: "#fff",
    margin: { l: 24, r: 24, t: 48 + 15 * lines.length, b: 24 },
    legend: { ...layout.legend, y: 0, yref: "container", maxheight: 0.7 },
  };
  for (const key of Object.keys(layout).filter((name) => /^[xy]axis/.test(name))) {
    const view = seen?.[key] && { range: [...seen[key].range], autorange: false };
    printed[key] = { ...layout[key], title: { text: layout[key].title?.text, standoff: 10 }, ...view };
  }
  if (seen?.scene) printed.scene = { ...layout.scene, camera: seen.scene.camera };
  return printed;
}

async function savePicture(format, { layout, data, panel, seen }) {
  const figure = { data, layout: printedLayout(layout, panel, seen), config: PLOT_CONFIG };
  const height = Math.max(PRINT.leastHeight, panel.height) + PRINT.frame;
  const scale = format === "png" ? PRINT.pngScale : 1;
  const url = await library.Plotly.toImage(figure, { format, width: PRINT.width, height, scale });
  download(`${panel.key}.${format}`, await (await fetch(url)).blob());
}

// One Tab stop, which unfolds the two formats. `read` returns what savePicture takes.
function buildSaver(read) {
  const summary = el("summary", { title: "Download this figure as SVG or PNG" });
  const fold = () => (summary.focus(), (node.open = false));
  const formats = ["svg", "png"].map((format) => button(format.toUpperCase(), () => (fold(), savePicture(format, read()))));
  const node = el("details.wb-save", { onkeydown: ({ key }) => key === "Escape" && fold() }, summary, el("div.wb-row", {}, ...formats));
  return { node, name: (title) => summary.setAttribute("aria-label", `Download the figure “${title}”`) };
}
