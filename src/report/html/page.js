const list = document.getElementById("rows");
const [filter, faulty, count] = ["filter", "faulty", "count"].map((id) => document.getElementById(id));
const headings = [...document.querySelectorAll("[data-column]")];
const rows = [...list.children].map((element) => {
  const cells = [...element.firstElementChild.children].map((cell) => cell.textContent);
  const keys = element.dataset.keys.split(" ").map(Number);
  return { element, name: cells[0], keys, words: `${cells[0]} ${cells.at(-1)} ${element.dataset.rules}`.toLowerCase() };
});

function show() {
  const wanted = filter.value.toLowerCase().split(/\s+/);
  for (const { element, words } of rows) {
    element.hidden = !wanted.every((word) => words.includes(word)) || (faulty.checked && !element.dataset.rules);
  }
  count.textContent = `${rows.filter((row) => !row.element.hidden).length} of ${rows.length} workloads`;
}

function sortBy(heading, column) {
  const order = heading.dataset.order ? -heading.dataset.order : column === 0 ? 1 : -1;
  headings.forEach((other) => delete other.dataset.order);
  heading.dataset.order = order;
  rows.sort((a, b) => order * (column === 0 ? a.name.localeCompare(b.name) : a.keys[column] - b.keys[column]));
  list.append(...rows.map((row) => row.element));
}

filter.addEventListener("input", show);
faulty.addEventListener("input", show);
headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(heading, column)));
if (rows.length > 0) rows[0].element.open = true;
show();
