// Two libraries give a widget two seconds to start. On a busy computer a lab would never show.
{
  // anywidget's limit can be lengthened.
  const timeout = AbortSignal.timeout.bind(AbortSignal);
  AbortSignal.timeout = (milliseconds) => timeout(Math.max(milliseconds, 120_000));

  // ipywidgets' cannot, so a page that it has given up on is loaded again, a few times at most.
  const TRIES = "workbench-reloads";
  const watch = setInterval(() => {
    const widgets = [...document.querySelectorAll(".jupyter-widgets")];
    const tries = Number(sessionStorage.getItem(TRIES));
    if (widgets.some((node) => node.textContent === "Error displaying widget: model not found")) {
      clearInterval(watch);
      sessionStorage.setItem(TRIES, tries + 1);
      if (tries < 3) location.reload();
    } else if (document.querySelector(".wb")) {
      clearInterval(watch);
      sessionStorage.removeItem(TRIES);
    }
  }, 500);
}
