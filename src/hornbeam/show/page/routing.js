// Prediction from the tree's own split records, step for step as the library does it.
const PASS = -1, SPREAD = -2, UNSEEN = -1;

async function unpackRecords(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const tree = await new Response(stream).json();
  const starts = (lengths, at) => lengths.map((length) => (at += length) - length);
  tree.child = starts(tree.n_children, 1);
  tree.split = starts(tree.n_splits, 0);
  tree.start = starts(tree.n_points, 0);
  tree.points = tree.points.map((point) => point ?? -Infinity);
  return tree;
}

// Whether a node is a leaf once the tree is cut back to this step of the pruning sequence.
const isLeaf = (tree, node, step) => !tree.n_children[node] || tree.step[node] > step;

function leavesBelow(tree, step) {
  const leaves = new Int32Array(tree.n_children.length).fill(1);
  for (let node = leaves.length - 1; node >= 0; node--) {
    if (isLeaf(tree, node, step)) continue;
    leaves[node] = 0;
    for (let i = 0; i < tree.n_children[node]; i++) leaves[node] += leaves[tree.child[node] + i];
  }
  return leaves;
}

function branchOf(tree, split, value) {
  if (Number.isNaN(value)) return tree.blank[split];
  const stop = tree.start[split] + tree.n_points[split];
  let at = tree.start[split];
  while (at < stop && tree.points[at] < value) at++;
  if (tree.by_level[split]) return at < stop && tree.points[at] === value ? tree.branches[at] : tree.other[split];
  return at < stop ? tree.branches[at] : tree.last[split];
}

// Every node that a row enters, with its share there and the column that sent it: none if it fell back.
function visitsOf(tree, row, step) {
  const visits = [{ node: 0, share: 1 }];
  for (const visit of visits) {
    const { node, share } = visit;
    if ((visit.ends = isLeaf(tree, node, step))) continue;
    let branch = PASS, by;
    for (let split = tree.split[node]; branch === PASS && split < tree.split[node] + tree.n_splits[node]; split++) {
      by = tree.column[split];
      branch = branchOf(tree, split, row.get(by));
    }
    if (branch === PASS) [branch, by] = [tree.fallback[node], undefined];
    const asked = tree.column[tree.split[node]];
    if (branch !== SPREAD) visits.push({ node: tree.child[node] + branch, share, asked, by });
    for (let i = 0; branch === SPREAD && i < tree.n_children[node]; i++) {
      const child = tree.child[node] + i;
      if (tree.share[child] > 0) visits.push({ node: child, share: share * tree.share[child], asked, spread: true });
    }
  }
  return visits;
}

// The class index or each target's value, and the likeliest classes as [class, probability].
function predictionOf(tree, visits, nClasses) {
  const ends = visits.filter((visit) => visit.ends);
  const chances = new Array(nClasses).fill(0);
  for (const { node, share } of ends) {
    for (let i = node * tree.listed; i < (node + 1) * tree.listed; i++) chances[tree.likeliest[i]] += share * tree.chances[i];
  }
  let decision = tree.decisions[ends[0].node];
  if (!nClasses) decision = [decision].flat();
  if (visits.some((visit) => visit.spread)) {
    const merits = chances.map((chance, said) =>
      tree.costs.length ? -chances.reduce((cost, p, truth) => cost + p * tree.costs[truth][said], 0) : chance);
    const best = Math.max(...merits);
    decision = nClasses
      ? merits.findIndex((merit) => merit >= best - 1e-12 * Math.abs(best))
      : decision.map((_, at) => ends.reduce((sum, { node, share }) => sum + share * [tree.decisions[node]].flat()[at], 0));
  }
  return { decision, chances: [...chances.entries()].filter(([, p]) => p > 0).sort((a, b) => b[1] - a[1]) };
}

// A typed cell as the tree stores it, with NaN for a blank. It is what `predict` makes of the text, or else undefined:
// only the plainest of the notations that the library reads are taken.
function cellOf(field, typed) {
  const text = typed.trim().normalize("NFC");
  if (field.spellings) return levelOf(field, text);
  if (field.blanks.includes(text)) return NaN;
  if (field.kind === "number") return numberOf(field, text);
  const moment = { date: `${text}T00:00Z`, datetime: `${text}Z`, time: `1970-01-01T${text}Z` }[field.kind];
  const milliseconds = Date.parse(moment); // of a picker's value, which is a real date or else empty
  if (Number.isNaN(milliseconds)) return undefined;
  return field.kind === "date" ? milliseconds / 86400000 : milliseconds * 1000;
}

function levelOf(field, text) {
  const exact = field.spellings.find(([spelling]) => spelling === text);
  if (exact) return exact[1];
  if (field.blanks.includes(text)) return NaN;
  const alike = field.spellings.filter(([spelling]) => spelling.toLowerCase() === text.toLowerCase());
  if (new Set(alike.map(([, code]) => code)).size === 1) return alike[0][1];
  // Where levels are numbers or dates, 07 may be the level 7.
  return field.by_value && !(field.by_value === "number" && /^(0|-?[1-9]\d*)$/.test(text)) ? undefined : UNSEEN;
}

function numberOf(field, text) {
  if (/^[-+]?(\d+\.?\d*|\.\d+)e[-+]?\d+$/i.test(text)) return Number(text);
  const parts = /^([-+]?)([^\d., ]*) ?(\d*[.,]\d+|\d+\.?) ?(\D.*)?$/.exec(text);
  if (!parts) return undefined;
  const [, sign, before, digits, after = ""] = parts, unit = before + after;
  if (unit && (unit !== field.unit || before && (after || !field.unit_may_lead))) return undefined;
  const mark = /^[1-9]\d{0,2}([.,])\d{3}$/.exec(digits)?.[1]; // of 3.500 or 3,500, which may be for thousands
  const value = Number(sign + digits.replace(",", "."));
  if (mark && mark !== field.mark || Math.abs(value) > Number.MAX_SAFE_INTEGER) return undefined;
  return unit && field.shares ? Number((value / 100).toPrecision(15)) : value;
}
