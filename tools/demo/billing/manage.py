"""Usage: manage.py ACTION ROUTE ORDER_ID MINOR_RELEASE. Every action has a bug."""

import sys

from billing import transport

action, route, order_id, release = sys.argv[1:]
getattr(transport, route)(action, int(order_id), int(release))
