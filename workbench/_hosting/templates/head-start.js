// Loads plotly.js while the kernel builds the lab. Without this, the lab asks its kernel for it.
if (new URLSearchParams(location.search).has("lab")) {
  const shared = (window.workbenchPlotly = { askedAt: performance.now() });
  shared.promise = new Promise((resolve) => (shared.resolve = resolve));
  // Errors are not traced meanwhile, for the reason that plot.js gives.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = undefined;
  shared.promise.then(() => (Error.stackTraceLimit = stackTraceLimit));
  document.head.append(Object.assign(document.createElement("script"), {
    src: document.currentScript.dataset.plotly,
    onload: () => shared.resolve((shared.Plotly = window.Plotly)),
    onerror: () => (shared.askedAt = -Infinity),
  }));
}
