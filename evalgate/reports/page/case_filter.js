// A filter is the pairs in the address after `#`, so that links, Back and reload all keep it.

const GROUPS = new Map([
  ["failures", (each) => each.isFailure],
  ["broken", (each) => each.change === "broken"],
  ["fixed", (each) => each.change === "fixed"],
  ["new", (each) => each.isFailure && !each.isKnown],
  ["known", (each) => each.isKnown],
]);
const CELLS = { tp: "positive and flagged", fn: "positive and not flagged", fp: "negative and flagged", tn: "negative and not flagged" };
const NO_VALUE = "=(none)";

// Only what the user wrote is searched, and none of the report's own words.
function searched(each) {
  const tags = each.tags.map(([, value]) => value);
  return each.searched ??= [each.id, each.isDescribed ? "" : each.input, ...each.labels, ...tags].join("\n").toLowerCase();
}

function isInStratum(each, stratum) {
  if (each.tags.some((pair) => pair.join("=") === stratum)) return true;
  return stratum.endsWith(NO_VALUE) && !each.tags.some(([tag]) => tag + NO_VALUE === stratum);
}

// Every word must be found, in any order.
function hasWords(each, text) {
  if (isInStratum(each, text.trim())) return true;
  return text.trim().split(/\s+/).every((word) => searched(each).includes(word.toLowerCase()) || isInStratum(each, word));
}

const TESTS = new Map([
  ["show", (each, group) => GROUPS.get(group)?.(each)],
  ["outcome", (each, outcome) => each.outcomes.includes(outcome)],
  ["cause", (each, outcome) => each.outcomes[0] === outcome],
  ["gate", (each, gate) => each.gates.includes(gate)],
  ["stratum", isInStratum],
  ["label", (each, label) => each.labels.includes(label)],
  ["class", (each, name) => each.classes?.includes(name)],
  ["with", (each, name) => each.classes?.includes(name)],
  ["expected", (each, name) => each.classes?.[0] === name],
  ["got", (each, name) => each.classes?.[1] === name],
  ["cell", (each, cell) => each.cell === cell],
  ["signal", (each, signal) => each.signals.includes(signal)],
  ["id", (each, id) => each.id === id],
  ["search", hasWords],
]);

function filterInAddress() {
  return new Map([...new URLSearchParams(location.hash.slice(1))].filter(([name, value]) => TESTS.has(name) && value));
}

function fitting(cases, filter) {
  const tests = [...filter];
  return cases.filter((each) => tests.every(([name, value]) => TESTS.get(name)(each, value)));
}

function describeFilter(filter, words) {
  return [...filter].map(([name, value]) => {
    if (name === "show") return value;
    if (name === "cell") return CELLS[value];
    if (name === "outcome" || name === "cause") return words[value] ?? visible(value);
    return `${name === "stratum" ? "slice" : name} \u201c${visible(value.trim())}\u201d`;
  }).join(", ");
}
