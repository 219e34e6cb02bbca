// A lesson's figures, which plotly's own renderer draws.
{
  const parse = JSON.parse;
  JSON.parse = (...given) => {
    const value = parse(...given);
    const figure = value?.output_type && value.data?.["application/vnd.plotly.v1+json"];
    if (figure) {
      // The renderer stores a snapshot in its output by setData, which Voila's parsed outputs lack.
      Object.defineProperty(value, "setData", { value() {}, writable: true });
      // Voila never tells it that the window has another width.
      figure.config = { responsive: true, displaylogo: false, showSendToCloud: false, ...figure.config };
    }
    return value;
  };

  const figures = document.getElementsByClassName("jp-RenderedPlotly js-plotly-plot");
  const tended = new WeakSet();
  new MutationObserver(() => {
    for (const plot of figures) {
      if (tended.has(plot) || !plot.querySelector(".main-svg")) continue;
      tended.add(plot);
      tendFigure(plot);
    }
  }).observe(document.body, { childList: true, subtree: true });
}
