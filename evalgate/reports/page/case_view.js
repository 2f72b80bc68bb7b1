// One case: unpacked from the page's data, and drawn. Users' text only ever becomes text nodes.

const UNSAFE = /[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const LINE_END = /\r\n|\r|\n/;
const PREVIEW_LENGTH = 240, QUOTE_LENGTH = 120;

function unpack({ words, shared, cases }) {
  return cases.map(([id, input, kind, expected, got, tags, names, rare, ...marks]) => {
    const [labels, classes, signals] = shared[names];
    return {
      id, input, labels, classes, signals, ...shared[kind], ...shared[rare],
      words: words[shared[kind].outcomes[0]], expected: shared[expected], got: shared[got], tags: shared[tags],
      marks: marks.map(([name, line, start, end]) => ({ kind: shared[name][0], title: shared[name][1], line, start, end })),
    };
  });
}

const number = (count) => count.toLocaleString("en-US");
const visible = (text) => text.replace(UNSAFE, (found) => "\\u" + found.charCodeAt(0).toString(16).padStart(4, "0"));

function element(tag, className, children = []) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of [children].flat()) {
    made.append(typeof child === "string" ? child.split(LINE_END).map(visible).join("\n") : child);
  }
  return made;
}

// Offsets count code points, as Python does, while JavaScript's strings count UTF-16 units.
function linesOf(text) {
  const parts = text.split(/(\r\n|\r|\n)/), lines = [];
  for (let at = 0, start = 0; at < parts.length; at += 2) {
    const letters = Array.from(parts[at]), next = start + letters.length + (parts[at + 1]?.length ?? 1);
    lines.push({ letters, start, end: start + letters.length, next });
    start = next;
  }
  return lines;
}

function placed(mark, lines) {
  if (mark.start !== undefined || !lines[mark.line - 1]) return mark;
  return { ...mark, start: lines[mark.line - 1].start, end: lines[mark.line - 1].end };
}

function wrapped(text, marks) {
  let node = text;
  for (const kind of new Set(marks.map((mark) => mark.kind))) node = element("mark", kind, node || []);
  if (marks.length) node.title = marks.map((mark) => `${mark.kind}: ${visible(mark.title)}`).join("\n");
  return node;
}

// The line is cut wherever a mark starts or ends, so marks may overlap in any way.
function drawLine(line, allMarks) {
  const marks = allMarks.filter((mark) => mark.start < line.next && (mark.end > line.start || mark.start === line.start));
  const inLine = (offset) => Math.min(line.end, Math.max(line.start, offset));
  const edges = new Set([line.start, line.end, ...marks.flatMap((mark) => [inLine(mark.start), inLine(mark.end)])]);
  const cuts = [...edges].sort((a, b) => a - b);
  return element("div", "line", cuts.flatMap((start, at) => {
    const end = cuts[at + 1] ?? start, text = line.letters.slice(start - line.start, end - line.start).join("");
    const empty = marks.filter((mark) => inLine(mark.start) === start && inLine(mark.end) === start);
    return [wrapped("", empty), wrapped(text, marks.filter((mark) => text && mark.start <= start && mark.end >= end))];
  }));
}

function describeMark(mark, letters, lines) {
  let place = mark.line ? ` at line ${mark.line}` : "";
  if (mark.start !== undefined) place += ` [${mark.start}:${mark.end}]`;
  const { start, end } = placed(mark, lines);
  const quote = letters.slice(start ?? 0, end ?? 0);
  const shown = quote.slice(0, QUOTE_LENGTH).join("") + (quote.length > QUOTE_LENGTH ? "\u2026" : "");
  return element("li", "", [element("mark", mark.kind, mark.kind), ` ${mark.title}${place} `, element("code", "", shown)]);
}

function drawFields(each) {
  const fields = [["expected", each.expected], ["got", each.got], ["note", each.note], ["known", each.known], ["stderr", each.stderr]];
  const excerpts = (each.excerpts ?? []).map(({ title, before, text, after }) =>
    [title, element("code", "", [before, element("mark", title.split(" ")[0], text), after])]);
  const pairs = [...fields.filter(([, text]) => text), ...excerpts, ...each.tags];
  return element("dl", "", pairs.flatMap(([name, text]) => [element("dt", "", name), element("dd", "", text)]));
}

// What lies between the start and the end that the two inputs share is marked.
function drawFlip({ change, got, input }, original) {
  const said = element("p", "", ["After the change ", element("b", "", change), `, the answer was: ${got}`]);
  if (input === null) return element("div", "flip", said);
  const before = Array.from(original), after = Array.from(input), most = Math.min(before.length, after.length);
  let start = 0, tail = 0;
  while (start < most && before[start] === after[start]) start++;
  while (tail < most - start && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const marks = [{ kind: "changed", title: change, start, end: after.length - tail }];
  return element("div", "flip", [said, drawInput(linesOf(input), marks)]);
}

const drawInput = (lines, marks) =>
  element("div", lines.length > 1 ? "input numbered" : "input", lines.map((line) => drawLine(line, marks)));

function drawBody(each) {
  const lines = linesOf(each.input || "(empty)"), hasPlaces = each.isText && each.input !== "";
  const marks = hasPlaces ? each.marks.map((mark) => placed(mark, lines)) : [];
  const letters = hasPlaces ? Array.from(each.input) : [];
  return element("div", "body", [
    drawInput(lines, marks),
    each.cut ? element("p", "quiet", `The last ${number(each.cut)} characters are left out.`) : "",
    element("ul", "marks", each.marks.map((mark) => describeMark(mark, letters, lines))),
    drawFields(each),
    ...(each.flips ?? []).map((flip) => drawFlip(flip, each.input)),
  ]);
}

function toneOf(each) {
  if (each.isKnown && each.change !== "broken") return "known";
  if (each.isFailure) return "fail";
  return each.outcomes[0] === "correct" ? "pass" : "plain";
}

function heading(each) {
  const badges = [each.change, each.isKnown && "known"].filter(Boolean);
  return [
    element("span", "status", each.words), " ",
    ...badges.flatMap((name) => [element("span", `badge ${name}`, name), " "]),
    element("b", "", each.id),
    ...each.gates.flatMap((gate) => [" ", element("span", "badge against", `gate: ${gate}`)]),
  ];
}

// A line may be long enough to wrap many times, so it is the mark that is measured, and not its line.
function scrollToMark(input) {
  const mark = ["mark.uncovered", "mark.missed, mark.false", "mark"].map((which) => input.querySelector(which)).find(Boolean);
  if (!mark) return undefined;
  input.scrollTop += mark.getBoundingClientRect().top - input.getBoundingClientRect().top - input.clientHeight / 3;
  return mark;
}

function drawCase(each) {
  const preview = element("span", "preview", each.input.slice(0, PREVIEW_LENGTH).replace(/\s+/g, " "));
  const expected = each.expected && ` expected ${each.expected};`;
  const answer = element("span", "quiet", `${expected} got ${each.got}`.slice(0, PREVIEW_LENGTH));
  const summary = element("summary", "", [...heading(each), answer, preview]);
  const row = element("details", `case ${toneOf(each)}`, summary);
  const fill = () => row.querySelector(".body") ?? row.append(drawBody(each));
  let wasClicked = false;
  summary.addEventListener("click", () => {
    wasClicked = true;
    fill();
  });
  row.reopen = () => {
    fill();
    row.open = true;
  };
  row.addEventListener("toggle", () => {
    fill();
    if (!row.open) return;
    const [mark] = [...row.querySelectorAll(".input")].map(scrollToMark);
    if (wasClicked) (mark ?? summary).scrollIntoView({ block: "nearest" });
  });
  return row;
}

const drawOnPaper = (each) => element("div", `case ${toneOf(each)}`, [...heading(each), drawBody(each)]);
