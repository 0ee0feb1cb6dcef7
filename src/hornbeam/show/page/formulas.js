// Oblique splits and linear leaves, with the library's own arithmetic in its own order.

// Adds each sum to a row, which is a Map from columns to cells.
function addSums(tree, row) {
  for (const [column, [[first], ...others]] of tree.sums) {
    row.set(column, others.reduce((total, [source, weight]) => total + weight * row.get(source), row.get(first)));
  }
}

// As `predictionOf`, with the lines of the arithmetic: the leaf's intercept, and the terms from there up to the root.
function linearPredictionOf({ intercepts, terms, inputs, link, of_class: own, cut }, visits, row) {
  let margin = intercepts[visits.at(-1).node];
  const lines = [{ amount: margin }];
  for (const { node } of [...visits].reverse()) {
    for (const [column, coefficient, text] of terms[node]) {
      const cell = row.get(column), [low, high, blank] = inputs[column];
      const value = Number.isNaN(cell) ? blank : Math.min(Math.max(cell, low), high);
      margin += coefficient * value;
      lines.push({ text, column, cell, value, amount: coefficient * value });
    }
  }
  if (link !== "logit") return { decision: [link === "log" ? Math.exp(margin) : margin], chances: [], lines, margin };
  const chances = [[own, 1 / (1 + Math.exp(-margin))], [1 - own, 1 / (1 + Math.exp(margin))]];
  return { decision: margin > cut ? own : 1 - own, chances: chances.sort((a, b) => b[1] - a[1]), lines, margin };
}

function arithmeticOf({ lines, margin }, names, subject) {
  const short = (number) => (number + 0).toLocaleString("en", { maximumSignificantDigits: 10 }).replace("-", "−");
  const line = (words, note, amount) => element("tr", "",
    element("td", "", words, " ", element("span", "aside", note)), element("td", "number", short(amount)));
  const rows = lines.map(({ text, column, cell, value, amount }) => {
    if (text === undefined) return line("the leaf’s own number", "", amount);
    const reading = Number.isNaN(cell) ? "is blank, and counts as" : cell === value ? "is" : "is kept at";
    return line(text, `${names.get(column)} ${reading} ${short(value)}`, amount);
  });
  return element("table", "arithmetic", ...rows, line(element("b", "", subject), "", margin));
}
