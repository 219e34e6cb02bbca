// From a page's first bytes on: says if it cannot finish loading, and ends its kernel when it is left.
{
  const { tab, kernel, base } = JSON.parse(document.currentScript.dataset.visit);
  const xsrf = () => document.cookie.match(/\b_xsrf=([^;]*)/)?.[1] ?? "";

  const answers = (url, method) =>
    fetch(url, { method, cache: "no-store", headers: { "X-XSRFToken": xsrf() } }).then(({ ok }) => ok, () => false);
  const isServed = () => answers(`${document.body.dataset.baseUrl}static/voila.js`, "HEAD");

  // The cookie has taken over. Left in the address, the token would undo a logout at the next reload.
  const query = location.search.slice(1).split("&").filter((pair) => !/^(token|tab)=/.test(pair)).join("&");
  history.replaceState(history.state, "", location.pathname + (query && `?${query}`) + location.hash);

  // With this name, the tab's next page can claim its place on a full server: see full.js.
  sessionStorage.setItem("workbench-tab", tab);
  sessionStorage.removeItem("workbench-tried");

  const notice = Object.assign(document.createElement("div"), { className: "not-opened", role: "alert" });
  notice.append("This page did not finish loading: its kernel stopped, perhaps for lack of memory, or the connection has ended.",
    Object.assign(document.createElement("button"), { textContent: "Reload", onclick: reloadIfServed }));
  window.sayNotOpened = () => notice.isConnected || document.body.append(notice);

  // Otherwise the browser's own error page would take this one's place.
  async function reloadIfServed() {
    if (await isServed()) return location.reload();
    notice.firstChild.data = "The server does not answer. Start it again, or ask whoever shared the link. Then press Reload.";
  }

  // A lab that is on show watches its own kernel. A page without widgets needs none.
  const isOpen = () => document.querySelector(".wb") || (document.getElementById("rendered_cells")?.offsetHeight
    && ![...document.scripts].some(({ type, text }) => type.includes("cell-output") && text.includes("widget-view")));

  const canGoOn = () => answers(`${base}api/kernels/${kernel}?no_track_activity=1`, "GET");

  setTimeout(async function watch() {
    if (document.querySelector(".cell-not-run")) return window.sayNotOpened();
    if (isOpen()) return notice.remove();
    if (document.body && !notice.isConnected && !(await canGoOn())) window.sayNotOpened();
    setTimeout(watch, 1500);
  }, 1500);

  addEventListener("pagehide", () => navigator.sendBeacon(`${base}voila/api/shutdown/${kernel}`, new URLSearchParams({ _xsrf: xsrf() })));
  // The Back button can bring back a page whose kernel was ended as it was left.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
