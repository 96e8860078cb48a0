import csv
import io
import json
import sqlite3
from datetime import UTC, datetime
from decimal import Decimal

VAT_RATES = {"DE": 19, "FR": 20, "GB": 20}


def vat_rate(country):
    return VAT_RATES[country]


def gross(order):
    return order["net"] * (100 + vat_rate(order["country"])) // 100


def render(order):
    return f"Invoice {order['id']}: {gross(order)}"


def to_json(order_id):
    return json.dumps({"order": order_id, "lines": [{"total": Decimal("12.50")}]}, indent=2)


def age(due):
    return datetime.now(UTC) - due


def days_overdue(order_id):
    return age(datetime.fromisoformat("2026-10-01")).days


def insert_number(database, order_id):
    database.execute("insert into invoices values (1, ?)", (order_id,))


def assign_number(order_id):
    database = sqlite3.connect(":memory:")
    database.executescript(
        "create table invoices (number unique, order_id); insert into invoices values (1, 1)"
    )
    insert_number(database, order_id)


def statement_rows(rows):
    writer = csv.DictWriter(io.StringIO(), ["order", "total"])
    for row in rows:
        writer.writerow(row)
