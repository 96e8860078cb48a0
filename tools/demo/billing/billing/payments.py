import csv
import io
import json
from fractions import Fraction


class GatewayError(Exception):
    pass


def parse_reply(body):
    return json.loads(body)


def capture(order_id):
    try:
        return parse_reply("<html>502 Bad Gateway</html>")
    except ValueError as error:
        raise GatewayError(f"capture failed for order {order_id}") from error


def to_cents(amount):
    return int(Fraction(amount) * 100)


def payout(transfer):
    return to_cents(transfer["amount"])


def bank_rows(content):
    yield from csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8"), delimiter=";")


def read_bank_file(content):
    return list(bank_rows(content))


def masked_card(card):
    return "**** " + card["last4"]


def receipt(payment):
    return f"Order {payment['order']}, paid with {masked_card(payment['card'])}"
