// The review of findings: one at a time, marked by a key or a click. Users' text only ever becomes text nodes.
{
  const COLUMNS = ["finding", "case", "label", "line", "text", "change", "verdict", "reason"];
  const FORMULA = /^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]/;
  const part = (name) => document.getElementById(`review-${name}`);
  const queue = JSON.parse(part("data").textContent);
  const buttons = Object.fromEntries([...part("card").querySelectorAll("button")].map((each) => [each.dataset.key, each]));

  // Each finding has its own entry, so that two tabs lose nothing and a later report of it finds its mark.
  const keyOf = (found) => `evalgate-review:${found.finding}`;
  const marks = new Map();
  const markOf = (found) => marks.get(found.finding) ?? {};
  const isMarked = (found) => typeof markOf(found).verdict === "boolean";

  function load() {
    try {
      for (const found of queue) marks.set(found.finding, JSON.parse(localStorage.getItem(keyOf(found))));
    } catch {
      part("unkept").hidden = false;
    }
  }

  function keep(found, change) {
    marks.set(found.finding, { ...markOf(found), ...change });
    try {
      localStorage.setItem(keyOf(found), JSON.stringify(markOf(found)));
    } catch {
      part("unkept").hidden = false;
    }
  }

  function firstUnmarked() {
    const first = queue.findIndex((found) => !isMarked(found));
    return first < 0 ? queue.length : first;
  }

  function drawFinding(found) {
    const title = [
      `${number(at + 1)}. `,
      found.change ? element("span", "badge", found.change) : "",
      " ",
      element("b", "", found.label ?? ""),
      ` ${found.case}${found.line ? `:${found.line}` : ""}`,
    ];
    const lines = found.context.map(([line, text]) =>
      element("div", line === found.line ? "line pointed" : "line", [element("span", "", `${line}`), element("span", "", text)]),
    );
    const drawn = [element("p", "", title)];
    if (found.message) drawn.push(element("p", "", found.message));
    // A line's number does not say which part of the line a span is.
    const isShown = found.context.some(([line, text]) => line === found.line && text.trim() === found.text);
    if (found.text !== null && !isShown) drawn.push(element("p", "", element("mark", "found", found.text)));
    if (lines.length) drawn.push(element("div", "input", lines));
    if (found.text === null) drawn.push(element("p", "quiet", "The page does not hold this finding's text."));
    if (found.change === "removed") drawn.push(element("p", "quiet", "Only the baseline gave this finding. Was it true?"));
    return drawn;
  }

  function drawEnd(left) {
    if (!left) return [element("p", "", "Every finding here is marked. Save the CSV.")];
    const again = element("button", "", "Go to the first");
    again.addEventListener("click", () => go(firstUnmarked()));
    return [element("p", "", [`That was the last, and you skipped ${number(left)}. `, again])];
  }

  function draw() {
    const found = queue[at], marked = queue.filter(isMarked), agreed = marked.filter((each) => markOf(each).verdict).length;
    part("bar").value = marked.length;
    part("count").textContent =
      `${number(marked.length)} of ${number(queue.length)} marked: ${number(agreed)} true, ${number(marked.length - agreed)} false`;
    part("finding").replaceChildren(...(found ? drawFinding(found) : drawEnd(queue.length - marked.length)));
    const pointed = part("finding").querySelector(".pointed");
    if (pointed) pointed.parentNode.scrollTop = pointed.offsetTop - pointed.parentNode.clientHeight / 3;
    part("reason").hidden = !found;
    part("reason").value = (found && markOf(found).reason) ?? "";
    buttons.y.setAttribute("aria-pressed", Boolean(found) && markOf(found).verdict === true);
    buttons.n.setAttribute("aria-pressed", Boolean(found) && markOf(found).verdict === false);
    buttons.y.disabled = buttons.n.disabled = buttons.s.disabled = !found;
    buttons.b.disabled = !at;
    part("save").disabled = !marked.length;
  }

  function go(position) {
    at = position;
    draw();
  }

  function act(key) {
    if (key === "y" || key === "n") keep(queue[at], { verdict: key === "y" });
    go(key === "b" ? at - 1 : at + 1);
  }

  function cell(value) {
    const text = String(value ?? "").split(LINE_END).map(visible).join(" ");
    return `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
  }

  function save() {
    const rows = queue.filter(isMarked).map((found) => COLUMNS.map((name) => markOf(found)[name] ?? found[name]));
    // Without the byte order mark, Excel does not read the file as UTF-8.
    const text = "\ufeff" + [COLUMNS, ...rows].map((row) => row.map(cell).join(",") + "\r\n").join("");
    const link = element("a");
    link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    link.download = "verdicts.csv";
    link.click();
  }

  function isOnScreen() {
    const { top, bottom } = part("finding").getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  }

  for (const [key, button] of Object.entries(buttons)) button.addEventListener("click", () => act(key));
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("input, select, textarea");
    // A held key, or one that is pressed elsewhere in the page, would mark findings that nobody saw.
    if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !isOnScreen()) return;
    buttons[event.key.toLowerCase()]?.click();
  });
  part("reason").addEventListener("input", (event) => keep(queue[at], { reason: event.target.value }));
  part("reason").addEventListener("keydown", (event) => event.key === "Enter" && event.target.blur());
  part("save").addEventListener("click", save);
  part("start").addEventListener("click", () => {
    part("card").parentNode.focus({ preventScroll: true });
    part("card").parentNode.scrollIntoView();
  });
  addEventListener("storage", () => {
    load();
    draw();
  });
  load();
  let at = firstUnmarked();
  draw();
}
