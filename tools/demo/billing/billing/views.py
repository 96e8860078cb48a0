from billing import invoices, payments


def invoice(order_id):
    return invoices.render({"id": order_id, "country": "XI", "net": 1200})


def export(order_id):
    return invoices.to_json(order_id)


def reminder(order_id):
    return invoices.days_overdue(order_id)


def number(order_id):
    return invoices.assign_number(order_id)


def statement(order_id):
    return invoices.statement_rows([{"order": order_id, "total": 12, "tip": 1}])


def capture(order_id):
    return payments.capture(order_id)


def payout(order_id):
    return payments.payout({"order": order_id, "amount": "12,50"})


def reconcile(order_id):
    return payments.read_bank_file(f"{order_id};Müller;12.50".encode("latin-1"))


def receipt(order_id):
    return payments.receipt({"order": order_id, "card": {}})
