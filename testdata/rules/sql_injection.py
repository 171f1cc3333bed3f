# --- percent
def find(cursor, name, city):
    cursor.execute("SELECT id FROM users WHERE name = '%s' AND city = '%s'" % (name, city))  # want warn sql-injection

# --- format
def remove(cursor, key):
    cursor.execute("DELETE FROM users WHERE id = {}".format(key))  # want warn sql-injection

# --- built in steps
def search(db, word=None):
    query = "SELECT * FROM books WHERE 1 = 1"
    if word:
        query += " AND title LIKE '%" + word + "%'"
    return db.execute(query)  # want warn sql-injection

# --- dedented, for pandas
import textwrap
import pandas as pd
def sales(db, region):
    return pd.read_sql(textwrap.dedent(f"""
        select * from sales
        where region = "{region}"
    """), db)  # want -3 warn sql-injection

# --- sqlalchemy
from sqlalchemy import text
def rename(session, key, name):
    session.execute(text(f"UPDATE users SET name = '{name}' WHERE id = :id"), {"id": key})  # want warn sql-injection

# --- order from a request
from flask import request
def listing(db):
    return db.execute(f"SELECT * FROM items ORDER BY {request.args.get('sort')}")  # want warn sql-injection

# --- table from the command line
import sqlite3, sys
sqlite3.connect("app.db").execute("SELECT count(*) FROM " + sys.argv[1])  # want warn sql-injection

# --- values joined
def several(db, names):
    return db.execute(f"SELECT * FROM users WHERE name IN ({', '.join(names)})")  # want warn sql-injection

# --- allowed: parameters
def find(cursor, name):
    cursor.execute("SELECT * FROM users WHERE name = %s", (name,))
    cursor.execute("SELECT * FROM users WHERE name LIKE ?", (f"%{name}%",))

# --- allowed: constants
TABLE, STATE = "users", "active"
def active(db):
    for column in ("name", "city"):
        db.execute(f"SELECT {column} FROM {TABLE} WHERE state = '{STATE}'")

# --- allowed: joined marks
def several(db, model, keys):
    db.execute(f"SELECT * FROM {model.table} WHERE id IN ({','.join('?' * len(keys))})", keys)
    db.execute("SELECT * FROM t WHERE id IN (%s)" % ", ".join(["%s"] * len(keys)), keys)
    db.execute("SELECT * FROM t WHERE id IN (" + ",".join("?" for _ in keys) + ")", keys)
    db.execute(f"SELECT * FROM t WHERE id IN ({('?, ' * len(keys))[:-2]})", keys)

# --- allowed: numbers
def page(db, key):
    return db.execute(f"SELECT * FROM items WHERE id > {int(key)} LIMIT {int(input())}")

# --- allowed: columns of a record
def insert(db, row):
    names = ", ".join(row)
    marks = ", ".join(f":{name}" for name in row)
    db.execute(f"INSERT INTO items ({names}) VALUES ({marks})", row)

# --- allowed: not SQL
def ask(agent, log, name):
    agent.execute(f"Select a gift for '{name}'")
    log.info(f"SELECT * FROM users WHERE name = '{name}'")

# --- allowed: clauses that are all the program's own
def search(db, name, city):
    clauses, values = ["1 = 1"], []
    if name:
        clauses.append("name = ?")
        values.append(name)
    return db.execute("SELECT * FROM users WHERE kind = 'a' AND " + " AND ".join(clauses), values)

# --- a caller's table or condition
def rows(db, table, condition):
    db.execute(f"SELECT * FROM {table}")  # want warn sql-injection
    db.execute("SELECT * FROM t WHERE {}".format(condition))  # want warn sql-injection

# --- checked against a list, but used either way
def ordered(db, column):
    if column not in ("name", "age"):
        print("odd column")
    return db.execute(f"SELECT * FROM t ORDER BY {column}")  # want warn sql-injection

# --- allowed: checked against a list
COLUMNS = {"name", "age"}
def ordered(db, column, second, third):
    if column not in COLUMNS:
        raise ValueError(column)
    second = second if second in COLUMNS else "id"
    if third in ("ASC", "DESC"):
        db.execute(f"SELECT * FROM t WHERE {column} = '{second}' ORDER BY id {third}")

# --- allowed: numbers by annotation or format
def page(db, key: int, rank, size):
    db.execute(f"SELECT * FROM t WHERE id = {key} AND rank > {rank:d} LIMIT {size}")

# --- a sentence for a model is no query
def ask(agent, db, shelf, year):
    agent.execute(f"Select the best title from '{shelf}' and say why.")
    db.execute(f"SELECT * FROM titles WHERE year = '{year}' AND rank > 1.")  # want warn sql-injection
    db.execute(f"SELECT * FROM titles WHERE year = '{year}' -- look it up.")  # want warn sql-injection

# --- values that pass through a join
def search(db, name, filters, row):
    clauses = []
    clauses.append(f"name = '{name}'")
    db.execute("SELECT * FROM p WHERE " + " AND ".join(clauses))  # want warn sql-injection
    where = " AND ".join(f"{k} = '{v}'" for k, v in filters.items())
    db.execute(f"SELECT * FROM p WHERE {where}")  # want warn sql-injection
    values = ", ".join(f"'{v}'" for v in row)
    db.execute(f"INSERT INTO p VALUES ({values})")  # want warn sql-injection

# --- allowed: joined columns with parameters
def update(db, fields, key):
    changes = ", ".join(f"{column} = ?" for column in fields)
    db.execute(f"UPDATE p SET {changes} WHERE id = ?", [*fields.values(), key])
    names = ", ".join(f":{column}" for column in fields)
    db.execute(f"INSERT INTO p VALUES ({names})", fields)

# --- allowed: dates, typed arguments and listed words
import datetime as dt
from typing import Literal
from flask import request
def recent(db, order: Literal["asc", "desc"]):
    db.execute(f"SELECT * FROM p WHERE day = '{dt.date.today()}' ORDER BY id {order}")
    since = (dt.datetime.now() - dt.timedelta(days=7)).strftime("%Y-%m-%d")
    db.execute(f"SELECT * FROM p WHERE day > '{since}' AND day < '{dt.date.today().isoformat()}'")
    db.execute(f"SELECT * FROM p LIMIT {request.args.get('n', 20, type=int)}")

# --- allowed: a prompt without a full stop
def ask(agent, topic):
    agent.execute(f"Select the best article from the list about '{topic}'")

# --- a column named a
def find(db, name):
    db.execute(f"Select a from pairs where b = '{name}'")  # want warn sql-injection
