// During the first start, a strip shows how far the compiling has come. Asking puts this lab first.
{
  const lab = new URLSearchParams(location.search).get("lab") ?? "";
  const url = `${document.body.dataset.baseUrl}compiling?${new URLSearchParams({ lab })}`;
  const strip = Object.assign(document.createElement("div"), { className: "first-start", role: "status" });
  const [text, bar] = ["span", "progress"].map((tag) => strip.appendChild(document.createElement(tag)));
  bar.ariaLabel = "Compiled so far";

  const ask = async () => {
    const answer = await fetch(url).catch(() => null);
    if (!answer?.ok) return strip.remove();
    const { compiling, done, total, labs = [] } = await answer.json();
    if (!compiling || labs.includes(lab)) {
      text.textContent = lab ? "This lab is compiled. Press Reset before you compare times." : "Compiled.";
      bar.remove();
      return setTimeout(() => strip.remove(), 8000);
    }
    if (!strip.isConnected) {
      text.textContent = "First start: compiling the numerical code, once. Until then, labs are slow.";
      document.body.append(strip);
    }
    if (total) Object.assign(bar, { max: total, value: done });
    setTimeout(ask, 700);
  };
  ask();
}
