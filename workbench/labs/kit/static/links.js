// Where the app and the lessons are, seen from this page. Only the theme is taken from the page's
// own query, which may hold the server's token.

// For a page whose server lacks the app. Plain Voila likes the app's port too, and may be on it.
const LOCAL_PORT = location.port === "8866" ? 8867 : 8866;
const LOCAL_APP = `http://127.0.0.1:${LOCAL_PORT}/voila/render/`;
const START_APP = `run “workbench --port ${LOCAL_PORT}” on your computer first`;

function pageConfig() {
  return JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "{}");
}

// `path`, with the theme that this page's URL asks for, if it asks for one.
function withTheme(path) {
  const theme = new URLSearchParams(location.search).get("theme")?.match(/dark|light/i)?.[0].toLowerCase();
  return theme ? `${path}${path.includes("?") ? "&" : "?"}theme=${theme}` : path;
}

function inVoila() {
  return "voila" in document.body.dataset;
}

// Whether this page's own server has the app. An editor's page has no server, and
// `voila my-notebook.ipynb` serves that notebook alone.
function servesApp(where) {
  return where.besideApp && (inVoila() ? location.pathname.includes("/voila/render/") : "baseUrl" in pageConfig());
}

// Leaving this page for a server that may not be running would lose its kernel for nothing.
function linkTarget(where) {
  return inVoila() && servesApp(where) ? null : "_blank";
}

function adviceOnLinks(where) {
  return !servesApp(where) && el("p.wb-hint", {}, `Links to lessons and labs open in the app: ${START_APP}.`);
}

// The URL of a notebook, served by Voila. `where` comes from links.whereabouts.
function notebookUrl(where, path) {
  const name = withTheme(path);
  if (!servesApp(where)) return LOCAL_APP + name;
  if (inVoila()) return new URL(name, location.origin + location.pathname).href;
  const { baseUrl } = pageConfig();
  const folder = location.pathname.slice(baseUrl.length).match(/(?:^notebooks|\btree)\/(.*\/)?[^/]*$/)?.[1] ?? "";
  return `${location.origin}${baseUrl}voila/render/${folder}${name}`;
}

// A Binder server's own URL dies with it, so there the link launches a new server.
// On a JupyterHub, it leads to the server of whoever follows it.
function shareUrl(where, query) {
  if (where.hub && !where.binder) return notebookUrl(where, `app.ipynb?${query}`).replace(...where.hub);
  if (!where.binder) return notebookUrl(where, `app.ipynb?${query}`);
  const path = withTheme(`voila/render/notebooks/app.ipynb?${query}`);
  return `${where.binder}?urlpath=${encodeURIComponent(path)}`;
}
