// The report's controls. Names and levels from the table only ever become text nodes.
const byId = (id) => document.getElementById(id);
const percent = (share) => `${(100 * share).toFixed(share > 0.995 && share < 1 || share < 0.005 && share > 0 ? 2 : 1)}%`;

function element(tag, className, ...content) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

function bar(name, share, figure, colour) {
  const fill = element("i", "");
  Object.assign(fill.style, { width: `${100 * share}%`, background: colour });
  return element("div", "bar", element("span", "name", name), element("span", "track", fill), element("span", "figure", figure));
}

function showNode(report, canvas, node) {
  const before = canvas.frame.offsetWidth, focus = node ?? canvas.selected;
  canvas.selected = node;
  byId("panel").hidden = node === null;
  if (canvas.frame.offsetWidth === before) canvas.draw();
  else canvas.fit(focus, Math.min(canvas.zoom, 0.75));
  if (node === null) return;
  const { summary, rule, counts, working, remarks, rivals, merit } = report.nodes[node];
  const parts = [element("h3", "", `Node #${node}`), element("p", "premise", rule), element("p", "", summary)];
  parts.push(...counts.map(([index, share, figure]) => bar(report.classes[index], share, figure, report.colours[index])));
  if (working.length) parts.push(element("h4", "", "Working"), ...working.map((line) => element("p", "formula", line)));
  if (rivals.length) parts.push(element("h4", "", `Each column’s best split, by ${merit}`));
  for (const [split, share, figure, chosen] of rivals) {
    parts.push(bar(split, share, figure, chosen ? "var(--accent)" : "var(--grey)"));
    parts.at(-1).classList.add("rival", chosen ? "chosen" : "passed");
  }
  parts.push(...remarks.map((remark) => element("p", "aside", remark)));
  byId("details").replaceChildren(...parts);
}

function followRow(report, tree, canvas) {
  const row = new Map(), names = new Map(), problems = [];
  let typed = false;
  for (const field of report.fields) {
    const input = byId(`field-${field.column}`);
    // A picker that holds no real date, such as 31 February, has the value of an empty one.
    const cell = input.validity.badInput ? undefined : input.tagName === "SELECT" ? parseFloat(input.value) : cellOf(field, input.value);
    input.setAttribute("aria-invalid", cell === undefined);
    if (cell === undefined) problems.push(element("p", "problem", `${field.name} needs ${field.wanted}.`));
    typed ||= input.value !== "";
    row.set(field.column, cell);
    names.set(field.column, field.name);
  }
  const answer = byId("answer");
  delete answer.dataset.decision;
  canvas.trail = null;
  if (problems.length) return answer.replaceChildren(...problems);

  addSums(tree, row);
  const visits = visitsOf(tree, row, canvas.step), { formulas } = tree;
  const prediction = formulas ? linearPredictionOf(formulas, visits, row) : predictionOf(tree, visits, report.classes.length);
  const { decision, chances } = prediction;
  const verdicts = report.classes.length ? [report.classes[decision]] : report.targets.map(([name, digits], at) =>
    (report.targets.length > 1 ? `${name} ` : "") + decision[at].toLocaleString("en", digits));
  const drawn = visits.slice(1).filter(({ node }) => canvas.byNode.has(node)).slice(0, 30);
  const steps = drawn.map(({ node, share, asked, by, spread }) => {
    const cell = row.get(asked), cause = Number.isNaN(cell) ? "blank" : cell === UNSEEN && by !== asked ? "not seen here" : "";
    const remedy = spread ? `${percent(share)} of the row goes here` : by !== undefined && by !== asked ? `${names.get(by) ?? "a sum"} stands in` : "";
    return element("li", "", canvas.byNode.get(node).tip, " ", element("span", "aside", [cause, remedy].filter(Boolean).join(": ")));
  });
  if (visits.length - 1 > drawn.length) steps.push(element("li", "aside", `and ${(visits.length - 1 - drawn.length).toLocaleString("en")} more`));
  answer.dataset.decision = decision;
  answer.replaceChildren(
    element("p", "aside", `${typed ? "Predicted" : "With every cell blank, predicted"} ${report.target}`),
    ...verdicts.map((verdict) => element("p", "verdict", verdict)),
    ...chances.slice(0, 3).map(([index, p]) => bar(report.classes[index], p, percent(p), report.colours[index])),
    element("ol", "steps", ...(typed ? steps : [])),
    ...(formulas ? [arithmeticOf(prediction, names, formulas.subject)] : []),
  );
  if (!typed) return;
  canvas.trail = new Set(visits.map(({ node }) => node));
  for (const node of canvas.trail) if (canvas.byNode.has(node)) canvas.unfolded.add(canvas.byNode.get(node));
}

async function start() {
  const report = JSON.parse(byId("report").textContent), tree = await unpackRecords(report.records);
  const canvas = new Canvas(byId("frame"), report.picture, tree, (node) => showNode(report, canvas, node));
  const slider = byId("size"), form = byId("row");
  const refresh = () => { followRow(report, tree, canvas); canvas.draw(); };
  const cut = () => {
    const step = Number(slider.value);
    canvas.cutTo(step);
    byId("size-text").textContent = report.sizes[step];
    byId("cut-back").hidden = step === report.sizes.length - 1;
  };
  slider.addEventListener("input", () => {
    cut();
    if (canvas.selected !== null) showNode(report, canvas, null); // its working may be of a split that is gone
    canvas.unfoldToFit();
    followRow(report, tree, canvas);
    canvas.fit();
  });
  form.addEventListener("input", () => {
    followRow(report, tree, canvas);
    canvas.fit([...(canvas.trail ?? [0])].findLast((node) => canvas.byNode.has(node)));
  });
  // A picker fires no input event while its value stays empty.
  for (const type of ["keyup", "focusout"]) {
    form.addEventListener(type, ({ target }) => target.matches("[type^=date], [type=time]") && !target.value && refresh());
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  const actions = {
    clear() { form.reset(); refresh(); },
    close() { showNode(report, canvas, null); },
    "zoom-in"() { canvas.zoomTo(canvas.zoom * 1.25); },
    "zoom-out"() { canvas.zoomTo(canvas.zoom / 1.25); },
    fit() { canvas.fit(0, 0); },
    unfold() { canvas.unfolded = new Set(canvas.items); canvas.fit(); },
    fold() { canvas.unfoldToFit(); canvas.fit(0, Math.min(canvas.frame.offsetWidth / canvas.width, 0.8) - 0.02); },
  };
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  cut();
  followRow(report, tree, canvas);
  actions.fold();
  document.body.classList.add("ready");
}

start();
