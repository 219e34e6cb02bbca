// From a page's first bytes on: says if it cannot finish loading, and ends its kernel when it is left.
{
  // The kernel is named some way into the page.
  const config = () => JSON.parse(document.getElementById("jupyter-config-data")?.textContent || "{}");
  const xsrf = () => document.cookie.match(/\b_xsrf=([^;]*)/)?.[1] ?? "";

  const answers = (url, method) =>
    fetch(url, { method, cache: "no-store", headers: { "X-XSRFToken": xsrf() } }).then(({ ok }) => ok, () => false);
  const isServed = () => answers(`${document.body.dataset.baseUrl}static/voila.js`, "HEAD");

  // The cookie has taken over. Left in the address, the token would undo a logout at the next reload.
  const query = location.search.slice(1).split("&").filter((pair) => !pair.startsWith("token=")).join("&");
  history.replaceState(history.state, "", location.pathname + (query && `?${query}`) + location.hash);

  const notice = Object.assign(document.createElement("div"), { className: "not-opened", role: "alert" });
  notice.append("This page did not finish loading: its kernel failed, or the connection has ended.",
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

  function canGoOn() {
    const { baseUrl, kernelId } = config();
    return kernelId ? answers(`${baseUrl}api/kernels/${kernelId}?no_track_activity=1`, "GET") : isServed();
  }

  setTimeout(async function watch() {
    if (isOpen()) return notice.remove();
    if (document.body && !notice.isConnected && !(await canGoOn())) window.sayNotOpened();
    setTimeout(watch, 1500);
  }, 1500);

  addEventListener("pagehide", () => {
    const { baseUrl, kernelId } = config();
    if (kernelId) navigator.sendBeacon(`${baseUrl}voila/api/shutdown/${kernelId}`, new URLSearchParams({ _xsrf: xsrf() }));
  });
  // The Back button can bring back a page whose kernel was ended as it was left.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
