# --- each table
def reset(cursor, tables):
    for table in tables:
        cursor.execute(f"drop table if exists {table}")  # want warn destructive-sql "DROP"

# --- truncate
def empty(cursor):
    cursor.execute("TRUNCATE TABLE events RESTART IDENTITY")  # want warn destructive-sql

# --- delete without where
import sqlite3
sqlite3.connect("shop.db").execute("DELETE FROM orders;  -- WHERE draft")  # want warn destructive-sql "WHERE"

# --- in a script
def migrate(db):
    db.executescript("CREATE TABLE b (x);\nDROP TABLE a;\nDELETE FROM c;")  # want warn destructive-sql

# --- through sqlalchemy
import sqlalchemy as sa
def wipe(connection):
    connection.execute(sa.text("DROP SCHEMA public CASCADE"))  # want warn destructive-sql

# --- through a client
# flags: --profile project
import subprocess
subprocess.run(["psql", "-c", "DROP DATABASE shop"])  # want warn destructive-sql

# --- allowed: in memory
import sqlite3
db = sqlite3.connect(":memory:")
db.execute("DROP TABLE IF EXISTS scratch")
db.execute("DELETE FROM scratch")

# --- with where
def prune(db, condition):
    db.execute("DELETE FROM sessions\nWHERE expires < ?", [0])
    db.execute("DELETE FROM sessions " + condition)  # want warn sql-injection

# --- allowed: words in data
def note(db):
    db.execute("INSERT INTO notes VALUES ('x; DROP TABLE users')")
    db.execute("SELECT TRUNCATE(price, 2) FROM items -- ; drop table later")

# --- allowed: nothing is lost
def tidy(db):
    db.execute("DROP INDEX IF EXISTS by_name")
    db.execute("DROP TABLE temp.staging")
    db.execute("CREATE TABLE a (b INTEGER REFERENCES c ON DELETE CASCADE)")

# --- allowed: never executed
FORBIDDEN = ["DROP TABLE users", "TRUNCATE users"]
print("refusing", FORBIDDEN)

# --- allowed: a migration
# flags: --profile project
from alembic import op
def downgrade():
    op.execute("DROP TABLE invoices")

# --- only the table that was made as temporary passes
def load(db):
    db.execute("create temporary table if not exists batch(id)")
    db.execute("DELETE FROM batch")
    db.execute("DROP TABLE IF EXISTS batch")
    db.execute("DROP TABLE batch, orders")  # want warn destructive-sql
    db.execute("DROP TABLE batches")  # want warn destructive-sql
