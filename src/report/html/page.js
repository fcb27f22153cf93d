// Filters and sorts the table of workloads. The page can be read without this script.

const NAME_COLUMN = 0;
const ASCENDING = 1;
const DESCENDING = -1;

const rowList = document.getElementById("rows");
const filterInput = document.getElementById("filter");
const onlyFaultyBox = document.getElementById("faulty");
const countOutput = document.getElementById("count");
const headings = [...document.querySelectorAll("[data-column]")];
const rows = [...rowList.children].map(readRow);

/** Reads what a row is sorted and filtered by, so that this is done only once. */
function readRow(element) {
  const cells = [...element.firstElementChild.children].map((cell) => cell.textContent);
  const name = cells[NAME_COLUMN];
  const verdict = cells.at(-1);
  const rules = element.dataset.rules;

  return {
    element,
    name,
    hasFindings: rules !== "",
    sortKeys: element.dataset.keys.split(" ").map(Number),
    searchText: `${name} ${verdict} ${rules}`.toLowerCase(),
  };
}

/** Hides the rows that the controls rule out, and counts the rest. */
function applyFilter() {
  const words = filterInput.value.toLowerCase().split(/\s+/);
  let shownCount = 0;

  for (const row of rows) {
    const hasAllWords = words.every((word) => row.searchText.includes(word));
    const isShown = hasAllWords && (row.hasFindings || !onlyFaultyBox.checked);
    row.element.hidden = !isShown;
    if (isShown) {
      shownCount += 1;
    }
  }
  countOutput.textContent = `${shownCount} of ${rows.length} workloads`;
}

/** A second click reverses the order. The first puts names from A, and the largest number on top. */
function nextOrder(heading, column) {
  if (heading.dataset.order) {
    return -Number(heading.dataset.order);
  }
  return column === NAME_COLUMN ? ASCENDING : DESCENDING;
}

function compareRows(a, b, column) {
  if (column === NAME_COLUMN) {
    return a.name.localeCompare(b.name);
  }
  return a.sortKeys[column] - b.sortKeys[column];
}

function sortBy(heading) {
  const column = Number(heading.dataset.column);
  const order = nextOrder(heading, column);

  // The style sheet draws an arrow on the one heading that has an order.
  for (const other of headings) {
    delete other.dataset.order;
  }
  heading.dataset.order = order;

  rows.sort((a, b) => order * compareRows(a, b, column));
  rowList.append(...rows.map((row) => row.element));
}

filterInput.addEventListener("input", applyFilter);
onlyFaultyBox.addEventListener("input", applyFilter);
for (const heading of headings) {
  heading.addEventListener("click", () => sortBy(heading));
}

// The worst workload comes first, and starts open to show that rows can be opened.
if (rows.length > 0) {
  rows[0].element.open = true;
}
applyFilter();
