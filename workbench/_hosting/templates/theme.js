// Choose light or dark before Voila starts: by theme= in the URL, or else as the browser prefers.
{
  const asked = new URLSearchParams(location.search).get("theme")?.match(/dark|light/i)?.[0].toLowerCase();
  const dark = asked ? asked === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const name = dark ? "JupyterLab Dark" : "JupyterLab Light";
  const config = document.getElementById("jupyter-config-data");
  config.textContent = JSON.stringify({ ...JSON.parse(config.textContent), jupyterLabTheme: name });
  Object.assign(document.body.dataset, { jpThemeLight: !dark, jpThemeName: name });
  document.body.classList.replace("theme-light", dark ? "theme-dark" : "theme-light");
  document.documentElement.style.colorScheme = dark ? "dark" : "light";

  // A lesson's links to other notebooks keep the choice.
  for (const link of asked ? document.querySelectorAll(".jp-MarkdownCell a[href]") : []) {
    const url = new URL(link.href);
    if (url.origin !== location.origin || !url.pathname.endsWith(".ipynb")) continue;
    url.searchParams.set("theme", asked);
    link.href = url;
  }
}
