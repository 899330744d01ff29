// Searches and sorts the table of students. The view is kept in the history's entry, so that Back returns to it.

const byText = new Intl.Collator(undefined, { numeric: true }).compare;
const byScore = (a, b) => (a.replace(",", ".") || -1) - (b.replace(",", ".") || -1);
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function arrangeTable(change = {}) {
  const table = document.querySelector("#students");
  if (!table) return;
  const view = { search: "", column: null, sign: 1, ...history.state, ...change };
  history.replaceState(view, "");
  const rows = [...table.tBodies[0].rows].map((row) => ({ row, cells: [...row.cells].map((cell) => cell.textContent) }));
  const words = fold(view.search).split(/\s+/);
  for (const { row, cells } of rows) {
    const text = fold(cells.join(" "));
    row.hidden = !words.every((word) => text.includes(word));
  }
  const count = document.querySelector("#count");
  count.textContent = view.search ? `${rows.filter(({ row }) => !row.hidden).length} ${count.dataset.label}` : "";
  if ("search" in change) return;
  document.querySelector("#search").value = view.search;
  if (view.column === null) return;
  const headings = [...table.tHead.rows[0].cells];
  const compare = headings[view.column].matches(".points") ? byScore : byText;
  for (const heading of headings) heading.ariaSort = null;
  headings[view.column].ariaSort = view.sign > 0 ? "ascending" : "descending";
  rows.sort((a, b) => view.sign * compare(a.cells[view.column], b.cells[view.column]));
  table.tBodies[0].replaceChildren();
  table.tBodies[0].append(...rows.map(({ row }) => row));
}

document.addEventListener("input", ({ target }) => {
  if (target.id === "search") arrangeTable({ search: target.value });
});

document.addEventListener("click", ({ target }) => {
  const column = target.closest("#students th")?.cellIndex;
  if (column !== undefined) arrangeTable({ column, sign: history.state.column === column ? -history.state.sign : 1 });
});
