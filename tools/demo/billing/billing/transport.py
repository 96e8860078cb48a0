import io
import sys
from concurrent.futures import ThreadPoolExecutor
from wsgiref.handlers import SimpleHandler
from wsgiref.util import setup_testing_defaults

from billing import views


class JobError(Exception):
    pass


def authenticate(view, order_id):
    return view(order_id)


def audit(view, order_id):
    return authenticate(view, order_id)


def web(action, order_id, release):
    def application(environ, start_response):
        return (audit if release >= 5 else authenticate)(getattr(views, action), order_id)

    environ = {}
    setup_testing_defaults(environ)
    SimpleHandler(io.BytesIO(), io.BytesIO(), sys.stderr, environ).run(application)


def run_job(action, order_id):
    return getattr(views, action)(order_id)


def run_timed(action, order_id):
    return run_job(action, order_id)


def queue(action, order_id, release):
    with ThreadPoolExecutor() as pool:
        pool.submit(run_timed if release >= 5 else run_job, action, order_id).result()


def batch(action, order_id, release):
    try:
        return [(run_timed if release >= 6 else run_job)(action, each) for each in [order_id]]
    except Exception as error:
        raise JobError(f"month-end run stopped at order {order_id}") from error
