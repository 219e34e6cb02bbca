// This page may have just replaced one whose kernel filled the server. So the first try comes soon.
{
  const TRIED = "workbench-tried";
  const tab = sessionStorage.getItem("workbench-tab");
  const url = new URL(location);
  if (tab) url.searchParams.set("tab", tab); // A place may be held under this name.
  history.replaceState(history.state, "", url);
  const first = Date.now() - Number(sessionStorage.getItem(TRIED)) > 5000;
  if (first) document.querySelector("main").replaceChildren("Opening the workbench…");
  setTimeout(() => {
    sessionStorage.setItem(TRIED, Date.now());
    location.reload();
  }, first ? 1000 : 10_000);
}
