def change(db, table, archive):
    db.execute("INSERT INTO log VALUES ('DROP TABLE orders')")

    db.execute(f"drop table {table}")  # want deny no-drop-table
    db.executescript("BEGIN; DROP\nTABLE orders; COMMIT")  # want deny no-drop-table
    db.execute("SELECT 1" if archive else "DROP TABLE orders")  # want deny no-drop-table
