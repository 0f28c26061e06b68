for (const block of document.querySelectorAll(".groups")) {
  const body = block.querySelector("tbody");
  const search = block.querySelector("input");
  const headings = [...block.querySelectorAll("th")];
  const byText = new Intl.Collator(undefined, { numeric: true }).compare;

  search.hidden = false;
  search.addEventListener("input", () => {
    const wanted = search.value.trim().toLowerCase();
    for (const row of body.rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  });

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const sorted = [...body.rows].sort((first, second) => {
        const [a, b] = [first.cells[column], second.cells[column]];
        if (column === 0) return sign * byText(a.textContent, b.textContent);
        // Cells without a number go last in both directions.
        return !a.dataset.value - !b.dataset.value || sign * (a.dataset.value - b.dataset.value) || 0;
      });
      body.append(...sorted);
    });
  });
}
