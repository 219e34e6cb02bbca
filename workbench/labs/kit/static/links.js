// Where the app and the lessons are, seen from this page. Nothing is taken from the page's own
// query, which may hold the server's token.

const LOCAL_APP = "http://127.0.0.1:8866/voila/render/";

function pageConfig() {
  return JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "{}");
}

function inVoila() {
  return pageConfig().frontend === "voila";
}

// The URL of a notebook, served by Voila. `where` comes from links.whereabouts.
function notebookUrl(where, name) {
  if (!where.besideApp) return LOCAL_APP + name;
  if (inVoila()) return new URL(name, location.origin + location.pathname).href;
  const folder = location.pathname.match(/\/tree\/(.*\/)?[^/]*$/)?.[1] ?? "";
  return `${location.origin}${pageConfig().baseUrl ?? "/"}voila/render/${folder}${name}`;
}

// A Binder server's own URL dies with it, so there the link launches a new server.
// On a JupyterHub, it leads to the server of whoever follows it.
function shareUrl(where, query) {
  if (where.hub && !where.binder) return notebookUrl(where, `app.ipynb?${query}`).replace(...where.hub);
  if (!where.binder) return notebookUrl(where, `app.ipynb?${query}`);
  const path = `voila/render/notebooks/app.ipynb?${query}`;
  return `${where.binder}?urlpath=${encodeURIComponent(path)}`;
}
