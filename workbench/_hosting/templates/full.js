// This page may have just replaced one whose kernel filled the server. So the first try comes soon.
{
  const TRIED = "workbench-tried";
  const first = Date.now() - Number(sessionStorage.getItem(TRIED)) > 5000;
  if (first) document.querySelector("main").replaceChildren("Opening the workbench…");
  setTimeout(() => {
    sessionStorage.setItem(TRIED, Date.now());
    location.reload();
  }, first ? 1000 : 10_000);
}
