export interface Column<Row> {
  /** One string a line of the heading. */
  title: string[];
  cell(row: Row): string;
  isText?: boolean;
}

/** Lays rows out under their headings: text to the left, numbers to the right. */
export function renderTable<Row>(columns: Column<Row>[], rows: Row[]): string[] {
  const headingLines = Math.max(...columns.map(({ title }) => title.length));
  const padded = columns.map((column) => {
    const blanks = new Array<string>(headingLines - column.title.length).fill('');
    const cells = [...blanks, ...column.title, ...rows.map((row) => column.cell(row))];
    const width = Math.max(...cells.map((cell) => cell.length));
    return cells.map((cell) => (column.isText ? cell.padEnd(width) : cell.padStart(width)));
  });
  return Array.from({ length: headingLines + rows.length }, (_, line) =>
    padded
      .map((cells) => cells[line])
      .join('  ')
      .trimEnd(),
  );
}
