// The list of cases and its controls, on the screen and on paper.

const ROWS_AT_ONCE = 200;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("case-data").textContent), cases = unpack(data);
const links = [...document.querySelectorAll("a[href^='#']")];
const groups = ["", ...GROUPS.keys()].filter(isWorthAButton);
let filter, matching;

function isWorthAButton(group) {
  if (group === "broken" || group === "fixed") return byId("groups").hasAttribute("data-baseline");
  if (group === "new" || group === "known") return cases.some((each) => each.isKnown);
  return true;
}

function drawMore() {
  const drawn = byId("rows").childElementCount;
  byId("rows").append(...matching.slice(drawn, drawn + ROWS_AT_ONCE).map(drawCase));
  const left = matching.length - byId("rows").childElementCount;
  byId("more").hidden = left <= 0;
  byId("more").textContent = `Show more (${number(left)} left)`;
}

function drawGroups() {
  const inAnyGroup = fitting(cases, [...filter].filter(([name]) => name !== "show"));
  groups.forEach((group, at) => {
    const button = byId("groups").children[at];
    button.textContent = `${group || "all"} ${number(group ? inAnyGroup.filter(GROUPS.get(group)).length : inAnyGroup.length)}`;
    button.setAttribute("aria-pressed", group === (filter.get("show") ?? ""));
  });
}

function show(wanted) {
  filter = wanted;
  matching = fitting(cases, filter);
  const text = filter.get("search") ?? "";
  if (byId("search").value !== text) byId("search").value = text;
  byId("outcome").value = filter.get("outcome") ?? "";
  byId("clear").hidden = !filter.size;
  byId("shown").textContent = number(matching.length);
  byId("filter").textContent = filter.size ? `: ${describeFilter(filter, data.words)}` : "";
  drawGroups();
  byId("rows").replaceChildren();
  byId("list").scrollTop = 0;
  drawMore();
  if (!matching.length) byId("rows").append(element("p", "quiet", "No case in this page fits the filter."));
  if (onPaper.matches) drawForPrint();
}

// Where the reader is, kept in the history for Back.
function position(link) {
  const rows = [...byId("rows").children];
  const opened = rows.flatMap((row, at) => (row.open ? [at] : []));
  return { top: scrollY, listTop: byId("list").scrollTop, drawn: rows.length, opened, link: links.indexOf(link) };
}

function returnTo({ top, listTop, drawn, opened, link }) {
  while (byId("rows").childElementCount < Math.min(drawn, matching.length)) drawMore();
  for (const at of opened) byId("rows").children[at]?.reopen();
  byId("list").scrollTop = listTop;
  links[link]?.focus({ preventScroll: true });
  scrollTo(0, top);
}

function go(wanted, { replace = false, link } = {}) {
  const address = `${location.href.split("#")[0]}#${new URLSearchParams([...wanted])}`;
  if (replace) {
    history.replaceState(null, "", address);
  } else if (link || address !== location.href) {
    history.replaceState(position(link), "");
    history.pushState(null, "", address);
  }
  show(wanted);
}

function change(name, value) {
  const wanted = new Map(filter);
  if (value) wanted.set(name, value);
  else wanted.delete(name);
  // A search is one step for Back, however many letters it has.
  go(wanted, { replace: name === "search" && filter.has("search") });
}

function drawForPrint() {
  const printed = filter.size ? matching : cases.filter((each) => each.isFailure);
  const which = filter.size ? `Filter: ${describeFilter(filter, data.words)}.` : "Only failures are printed.";
  const statement = `${which} ${number(printed.length)} of ${number(cases.length)} cases. ${byId("limits").textContent}`;
  byId("printed").replaceChildren(
    element("h2", "", filter.size ? "Cases, filtered" : "Failures"),
    element("p", "", statement),
    element("div", "", printed.map(drawOnPaper)),
  );
}

const onPaper = matchMedia("print");
onPaper.addEventListener("change", () => {
  if (!onPaper.matches) byId("printed").replaceChildren();
  else if (!byId("printed").hasChildNodes()) drawForPrint();
});
addEventListener("beforeprint", drawForPrint);
addEventListener("afterprint", () => onPaper.matches || byId("printed").replaceChildren());

for (const outcome of new Set(cases.flatMap((each) => each.outcomes))) {
  byId("outcome").append(new Option(data.words[outcome], outcome));
}
for (const group of groups) {
  byId("groups").appendChild(element("button")).addEventListener("click", () => change("show", group));
}
byId("search").addEventListener("input", (event) => change("search", event.target.value));
byId("outcome").addEventListener("input", (event) => change("outcome", event.target.value));
byId("clear").addEventListener("click", () => go(new Map()));
byId("more").addEventListener("click", drawMore);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(new Map(new URLSearchParams(link.hash.slice(1))), { link });
  byId("cases").focus({ preventScroll: true });
  byId("cases").scrollIntoView();
});
addEventListener("popstate", ({ state }) => {
  show(filterInAddress());
  if (state) returnTo(state);
});
show(filterInAddress());
if (filter.size) byId("cases").scrollIntoView();
