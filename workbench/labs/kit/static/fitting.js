// Fits a figure to its card. Measuring text is most of what plotly spends on a small figure, so
// margins are estimated here, and the legend and the axes' titles are left to HTML.

const LETTER_PX = 6.5;

function labelWidth(axis) {
  return LETTER_PX * Math.max(...axis.ticktext.map((text) => plainText(text).length));
}

function fitLayout(layout, width, height) {
  const margin = { ...layout.margin, t: 6 };
  const fitted = { ...layout, width, height, margin, showlegend: false };
  if (layout.scene) return { fitted, titles: ["", ""] };
  const { xaxis, yaxis } = layout;
  const titles = [xaxis, yaxis].map((axis) => plainText(axis.title?.text));
  const unmeasured = { title: undefined, automargin: false, tickangle: 0, ticklabeloverflow: "allow" };
  fitted.xaxis = { ...xaxis, ...unmeasured };
  fitted.yaxis = { ...yaxis, ...unmeasured };
  if (yaxis.visible !== false) margin.l = (yaxis.ticktext ? labelWidth(yaxis) + 10 : 46) + (titles[1] ? 14 : 0);
  margin.r = Math.max(margin.r, 14);
  const room = width - margin.l - margin.r;
  const dates = xaxis.type === "date";
  if (dates) margin.b += 12; // A date's tick has two lines.
  if (!xaxis.ticktext) fitted.xaxis.nticks ??= Math.max(3, Math.floor(room / (dates ? 90 : 60)));
  else if (labelWidth(xaxis) > LETTER_PX && (labelWidth(xaxis) + 2) * xaxis.ticktext.length > room) {
    // Labels that would collide are turned, and the figure grows by the room that they take.
    const slot = room / xaxis.ticktext.length;
    const slanted = slot >= 18;
    const depth = Math.round(labelWidth(xaxis) * (slanted ? 0.7 : 1));
    fitted.xaxis.tickangle = slanted ? -45 : -90;
    if (slanted) margin.l = Math.max(margin.l, depth - slot / 2);
    margin.b += depth - 6;
    fitted.height += depth - 6;
  }
  return { fitted, titles };
}
