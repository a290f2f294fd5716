class Table:
    """Prints Markdown, a row at a time."""

    def __init__(self, *titles):
        print()
        self.row(*titles)
        print("|" + "---|" * len(titles))

    def row(self, *cells):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
